import { createServer, get } from "node:http";
import Fastify from "fastify";
import { expect, it, onTestFinished, vi } from "vitest";
import { listen, serveUntilStopped } from "../src/server/index.js";

const statusOf = (url, headers) =>
  new Promise((resolve) => get(url, { headers }, (response) => resolve(response.resume().statusCode)));

async function started(port = 0) {
  const server = createServer((_, response) => response.end());
  onTestFinished(() => server.close());
  return listen(server, { host: "127.0.0.1", port }, { print() {} });
}

it("refuses a foreign Host or Origin on loopback", async () => {
  const url = await started();
  const headers = [
    {},
    { origin: url },
    { host: "localhost:9" },
    { host: "site.test" },
    { origin: "https://site.test" },
    { origin: "null" },
  ];
  expect(await Promise.all(headers.map((each) => statusOf(url, each)))).toEqual([
    200, 200, 200, 403, 403, 403,
  ]);
});

it("says that a port is taken", async () => {
  const { port } = new URL(await started());
  await expect(started(Number(port))).rejects.toMatchObject({
    name: "ListenFailed",
    cause: { code: "EADDRINUSE" },
  });
});

it("lets a request finish when it is told to stop", async () => {
  const controller = new AbortController();
  const app = Fastify().get("/", async () => {
    controller.abort();
    await new Promise((resolve) => setTimeout(resolve, 100));
    return "finished";
  });
  const print = vi.fn();
  const serving = serveUntilStopped(
    app,
    { host: "localhost", port: 0 },
    { signal: controller.signal, print },
  );
  await vi.waitFor(() => expect(print).toHaveBeenCalled(), 20_000);
  const response = await fetch(print.mock.calls[0][0].replace("listening on ", ""));
  expect(await response.text()).toBe("finished");
  await serving;
});

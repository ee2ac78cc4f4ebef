// A registry behind HTTPS_PROXY. The proxy is a stand-in on loopback, which passes nothing on.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer } from "node:http";
import tls from "node:tls";
import { toEnvelope } from "@failform/error-envelope";
import { proxyFor } from "@failform/runtime/http/proxy";
import { expect, onTestFinished, test, vi } from "vitest";
import { withPortAdvice } from "../src/failures/from-scheduler.js";
import { EMPTY_SECTIONS } from "../src/model/sections.js";
import { exposedPort } from "../src/registry/exposed-port.js";
import { request } from "../src/registry/request.js";
import { listen } from "./support/registry.js";

vi.mock("node:dns/promises", { spy: true });

const { signal } = new AbortController();
const failureOf = (image) =>
  exposedPort({ image, login: {}, architectures: [], signal }).then(() => expect.unreachable(), toEnvelope);
const resolveTo = (addresses) =>
  vi.mocked(lookup).mockResolvedValueOnce(addresses.map((address) => ({ address, family: 4 })));

/** Refuses every tunnel, or with `handle` plays the registry at its end. `asked` has each tunnel's target. */
async function startProxy(handle?) {
  const asked = [];
  const proxy = createServer().listen(0, "127.0.0.1");
  proxy.on("connect", ({ url }, socket) => {
    asked.push(url);
    if (!handle) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    createServer(handle).emit("connection", socket);
  });
  await once(proxy, "listening");
  const { port } = proxy.address();
  for (const name of ["https_proxy", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  vi.stubEnv("HTTPS_PROXY", `http://127.0.0.1:${port}`);
  expect(proxyFor(new URL("https://192.0.2.1"))?.port).toBe(String(port));
  // The tunnel stays in clear, and a request that passes the proxy by fails before it connects.
  const connect = vi.spyOn(tls, "connect").mockImplementation(({ socket }) => socket ?? expect.unreachable());
  onTestFinished(() => {
    connect.mockRestore();
    vi.unstubAllEnvs();
    proxy.close();
  });
  return { port, asked };
}

test("a registry is asked of the proxy, and the user is told that the proxy refused", async () => {
  const { port, asked } = await startProxy();
  const failure = await failureOf("192.0.2.1/shop:1");
  const message = `the proxy at 127.0.0.1:${port} answered 403 for 192.0.2.1`;
  expect(asked).toEqual(["192.0.2.1:443"]);
  expect(failure).toMatchObject({ name: "ImagePortUnknown", cause: { name: "ProxyRefused", message } });
  const { hint } = withPortAdvice({ name: "ProbeFailed" }, { port: 5000, sections: EMPTY_SECTIONS }, failure);
  expect(hint).toContain(`the image's port could not be read, as ${message}`);
});

test("a registry at a forbidden address is refused before the proxy is asked", async () => {
  const { port, asked } = await startProxy();
  const refusal = "is at an address that this server does not ask for an image";
  expect((await failureOf(`0.0.0.0:${port}/shop:1`)).cause.message).toBe(`0.0.0.0:${port} ${refusal}`);
  resolveTo(["192.0.2.1", "0.0.0.0"]);
  expect((await failureOf("registry.test/shop:1")).cause.message).toBe(`registry.test ${refusal}`);
  expect(asked).toEqual([]);
});

test.each([
  [["192.0.2.1"], "private"],
  [["127.0.0.1"], "public"],
  [["127.0.0.1", "192.0.2.1"], "public"],
  [[], "public"],
])("through a proxy, a name that is at %j here counts as %s", async (addresses, zone) => {
  await startProxy((_, response) => response.end("{}"));
  resolveTo(addresses);
  const answer = await request(new URL("https://registry.test"), { headers: {}, reach: "loopback", signal });
  expect(answer).toMatchObject({ status: 200, zone });
});

test("a registry behind the proxy cannot send the server to its own loopback", async () => {
  const local = await listen((_, response) => response.end("{}"));
  const location = `http://127.0.0.1:${local.port}/`;
  await startProxy((_, response) => response.writeHead(307, { location }).end());
  resolveTo(["127.0.0.1", "192.0.2.1"]);
  expect((await failureOf("registry.test/shop:1")).cause.message).toContain("does not ask for an image");
  expect(local.seen).toEqual([]);
});

import { createServer } from "node:http";
import { CoreV1Api, KubeConfig } from "@kubernetes/client-node";
import axios from "axios";
import { execa } from "execa";
import pg from "pg";
import { expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { toEnvelope } from "../src/index.js";

const caught = (work) =>
  work.then(
    () => expect.unreachable(),
    (error) => toEnvelope(error, { stack: false }),
  );

async function answering(status, body) {
  const server = createServer((_, response) => {
    response
      .writeHead(status, { "content-type": "application/json", "x-session": "header-value" })
      .end(JSON.stringify(body));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

it("keeps execa's exit code, with the output as the excerpt", async () => {
  const envelope = await caught(execa("sh", ["-c", "echo $WHY >&2; exit 3"], { env: { WHY: "no disk" } }));
  expect(envelope).toMatchObject({ name: "ExecaError", details: { exitCode: 3 }, excerpt: "no disk" });
  expect(envelope.message).toMatch(/^Command failed with exit code 3: sh -c [^\n]*$/);
});

it("lists zod's issues by field", async () => {
  const envelope = await caught(z.object({ ports: z.array(z.number()) }).parseAsync({ ports: [1, "x"] }));
  const message = "ports.1: Invalid input: expected number, received string";
  expect(envelope).toMatchObject({ name: "ZodError", message, errors: [{ message, code: "invalid_type" }] });
});

it("keeps axios's status, URL and answer, and none of the request", async () => {
  const url = await answering(503, { reason: "draining" });
  const config = { headers: { "x-private": "request-header" }, proxy: false };
  const envelope = await caught(axios.post(`${url}/jobs?sig=query-value`, { card: "request-body" }, config));
  expect(envelope).toMatchObject({
    name: "AxiosError",
    code: "ERR_BAD_RESPONSE",
    details: { method: "post", url: `${url}/jobs`, status: 503 },
    excerpt: '{"reason":"draining"}',
  });
  expect(JSON.stringify(envelope)).not.toMatch(/request-|query-value|header-value/);
});

it("joins axios's `baseURL` to its path, so that the server is named", async () => {
  const baseURL = await answering(404, {});
  expect((await caught(axios.get("/jobs", { baseURL, proxy: false }))).details.url).toBe(`${baseURL}/jobs`);
});

it("keeps pg's code and constraint", () => {
  const error = Object.assign(new pg.DatabaseError("duplicate key", 120, "error"), {
    severity: "ERROR",
    code: "23505",
    constraint: "users_pkey",
    hint: "use another id",
    file: "nbtinsert.c",
    routine: "_bt_check_unique",
  });
  expect(toEnvelope(error, { stack: false })).toEqual({
    name: "DatabaseError",
    message: "duplicate key",
    cause: null,
    phase: null,
    code: "23505",
    hint: "use another id",
    details: { severity: "ERROR", constraint: "users_pkey" },
  });
});

it("keeps the Kubernetes Status, and none of the headers", async () => {
  const server = await answering(404, {
    kind: "Status",
    message: 'secrets "db" not found',
    reason: "NotFound",
  });
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: "c", server, skipTLSVerify: true },
    { name: "u", token: "cluster-token" },
  );
  const error = await config
    .makeApiClient(CoreV1Api)
    .readNamespacedSecret({ name: "db", namespace: "a" })
    .catch((thrown) => thrown);
  const envelope = toEnvelope(error);
  expect(envelope).toMatchObject({
    message: 'secrets "db" not found',
    details: { status: 404, reason: "NotFound" },
  });
  expect(JSON.stringify(envelope)).not.toMatch(/header-value|cluster-token/);
});

it("leaves out the request objects of a client that it does not know", () => {
  const error = Object.assign(new Error("failed"), {
    status: 500,
    options: { body: "private" },
    context: { headers: { a: "private" } },
  });
  expect(toEnvelope(error).details).toEqual({ status: 500, context: "{}" });
});

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Failure, rootCause, toEnvelope } from "@failform/error-envelope";
import { root, scratch } from "@failform/test-support/executables";
import { eventually, startReceiver } from "@failform/test-support/receiver";
import { execa } from "execa";
import express from "express";
import Fastify from "fastify";
import pino from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { causeFromResponse, expressErrorHandler, fastifyReporter, pinoSerializer } from "../src/index.js";
import { open } from "./open.js";

const traceparent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
const errors = {
  broken: new Failure("QueryFailed", "cannot read orders", {
    cause: new Error("connection to db:5432 was refused"),
    excerpt: "select * from orders",
    details: { user: "app" },
  }),
  missing: Object.assign(new Error("no such order"), { statusCode: 404 }),
  busy: Object.assign(new Error("try later"), { statusCode: 503 }),
  handled: new Error("the service makes this a 409"),
};

const frameworks = {
  async Fastify(options) {
    const app = Fastify();
    if (options) await app.register(fastifyReporter, options);
    app.setErrorHandler((error, _request, reply) =>
      error === errors.handled ? reply.code(409).send("conflict") : reply.send(error),
    );
    app.register(
      async (shop) =>
        shop.get("/orders/:kind", async ({ params }) => {
          if (errors[params.kind]) throw errors[params.kind];
          return "fine";
        }),
      { prefix: "/shop" },
    );
    onTestFinished(() => app.close());
    return app.listen({ host: "127.0.0.1", port: 0 });
  },
  async Express(options) {
    const shop = express.Router().get("/orders/:kind", ({ params }, response) => {
      if (errors[params.kind]) throw errors[params.kind];
      response.send("fine");
    });
    const app = express().set("env", "test").use("/shop", shop);
    if (options) app.use(expressErrorHandler(options));
    app.use((error, _request, response, next) =>
      error === errors.handled ? response.status(409).send("conflict") : next(error),
    );
    const server = app.listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  },
};

describe.each(Object.entries(frameworks))("%s", (_name, start) => {
  async function startReporting(options) {
    const receiver = await startReceiver();
    const url = await start({ reporter: open(receiver.url).reporter, ...options });
    return {
      receiver,
      get: (kind) => fetch(`${url}/shop/orders/${kind}?session=private`, { headers: { traceparent } }),
    };
  }

  test("reports 5xx errors only, and leaves every response as it was", async () => {
    const { receiver, get } = await startReporting();
    const plain = await start();
    const view = async (response) => [
      response.status,
      response.headers.get("content-type"),
      await response.text(),
    ];
    for (const kind of ["fine", "missing", "handled", "broken", "busy"]) {
      expect(await view(await get(kind))).toEqual(await view(await fetch(`${plain}/shop/orders/${kind}`)));
    }
    await eventually(() =>
      expect(receiver.taken()).toMatchObject([
        { subject: "GET /shop/orders/:kind", traceparent, data: { name: "QueryFailed", phase: "request" } },
        { data: { message: "try later" } },
      ]),
    );
  });

  test("answers as problem details that name the report and nothing else", async () => {
    const { receiver, get } = await startReporting({ problemDetails: true });
    const response = await get("broken");
    await eventually(() => expect(receiver.taken()).toHaveLength(1));
    expect(response.headers.get("content-type")).toMatch(/^application\/problem\+json/);
    expect(await response.json()).toEqual({
      type: "about:blank",
      title: "Internal Server Error",
      status: 500,
      instance: `urn:uuid:${receiver.taken()[0].id}`,
    });
    expect((await get("busy")).status).toBe(503);
    expect(await (await get("missing")).text()).toContain("no such order");
  });

  test("carries the cause chain to a caller, without its evidence", async () => {
    const { get } = await startReporting({ problemDetails: "envelope" });
    const cause = await causeFromResponse(await get("broken"));
    const envelope = toEnvelope(new Failure("CheckoutFailed", "cannot check out", { cause }), {
      stack: false,
    });
    expect(envelope.cause).toMatchObject({
      name: "HttpError",
      code: "500",
      details: { instance: expect.stringMatching(/^urn:uuid:/) },
      cause: { name: "QueryFailed" },
    });
    expect(rootCause(envelope).message).toBe("connection to db:5432 was refused");
    expect(JSON.stringify(cause)).not.toMatch(/select|"user"|services\.test|private/);
  });
});

describe("causeFromResponse", () => {
  test("reads anyone's problem details", async () => {
    const problem = { type: "https://example.com/quota", title: "Over quota", detail: "30 of 30 used" };
    expect(await causeFromResponse(Response.json(problem, { status: 429 }))).toMatchObject({
      message: "the server answered 429 Over quota: 30 of 30 used",
      retryable: true,
      details: { type: problem.type },
    });
  });

  test("keeps a proxy's page as the excerpt", async () => {
    expect(await causeFromResponse(new Response("<h1>Bad Gateway</h1>", { status: 502 }))).toMatchObject({
      message: "the server answered 502 Bad Gateway",
      excerpt: "<h1>Bad Gateway</h1>",
    });
  });

  test("copes with a body that is endless, used or absent", async () => {
    const endless = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(1024).fill(65)) });
    const used = new Response("gone", { status: 500 });
    await used.text();
    for (const response of [
      new Response(endless, { status: 500 }),
      used,
      new Response(null, { status: 500 }),
    ]) {
      expect(await causeFromResponse(response)).toMatchObject({ code: "500" });
    }
  });
});

test("pino logs an error as a masked envelope", () => {
  const lines = [];
  const error = new Error("cannot connect", { cause: new Error("postgres://app:hunter22@db/x refused") });
  for (const err of [pinoSerializer, pino.stdSerializers.wrapErrorSerializer(pinoSerializer)]) {
    pino({ serializers: { err } }, { write: (line) => lines.push(JSON.parse(line)) }).error(
      { err: error },
      "failed",
    );
  }
  expect(lines).toMatchObject(
    Array(2).fill({
      err: { message: "cannot connect", phase: null, cause: { message: "postgres://app:***@db/x refused" } },
    }),
  );
});

test.each([
  ["an exception", "setTimeout(() => { throw error; })", 45_000],
  ["a rejection", "Promise.reject(error)", Infinity],
])(
  "%s that nothing catches is printed and reported, and the process exits 1",
  async (_kind, crash, timeoutMs) => {
    const folder = scratch();
    const path = join(folder, "failures.jsonl");
    const options = { source: "billing", to: [`file:${path}`], spoolDir: folder };
    const script = `import { createReporter, reportUncaught } from "@failform/reporter";
    reportUncaught(createReporter(${JSON.stringify(options)}), { timeoutMs: ${timeoutMs} });
    const error = new TypeError("boom"); setInterval(() => {}, 1000); ${crash}`;
    const result = await execa(process.execPath, ["--input-type=module", "-e", script], {
      cwd: root,
      reject: false,
    });
    expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("TypeError: boom") });
    expect(JSON.parse(readFileSync(path, "utf8")).data).toMatchObject({ message: "boom", phase: "uncaught" });
  },
);

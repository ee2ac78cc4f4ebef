import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { proxyFromEnvironment } from "../src/resources/http/proxy.js";
import { errorOf, only, outputOf, task } from "./workflows.js";

const http = only(task("floe://http"));
const Options = { Encoding: "JSON" };

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(server, { url: `http://127.0.0.1:${server.address().port}` });
}

async function echo(request, response) {
  const { method, url, headers } = request;
  response
    .setHeader("Content-Type", "application/json")
    .end(JSON.stringify({ method, url, headers, body: await text(request) }));
}

test("sends the method, query, headers and body, and decodes JSON when asked", async () => {
  const { url } = await listen(echo);
  const request = {
    Url: `${url}/hosts?a=1`,
    Method: "DELETE",
    QueryParameters: { q: "a&b", ids: [1] },
    Headers: { "X-Try": 2 },
    Body: { a: "é" },
  };
  expect(await outputOf(http, { ...request, Options })).toMatchObject({
    Status: 200,
    Headers: { "content-type": "application/json" },
    Body: {
      method: "DELETE",
      url: "/hosts?a=1&q=a%26b&ids%5B%5D=1",
      body: '{"a":"é"}',
      headers: { "x-try": "2", "content-type": "application/json" },
    },
  });
  expect((await outputOf(http, request)).Body).toContain('"method":"DELETE"');
});

test("unpacks a compressed body", async () => {
  const { url } = await listen((_, response) =>
    response.setHeader("Content-Encoding", "gzip").end(gzipSync("hello")),
  );
  expect((await outputOf(http, { Url: url })).Body).toBe("hello");
  expect((await outputOf(http, { Url: url, Method: "HEAD" })).Body).toBe("");
});

test("another status fails under its own name, with the body as evidence and no query", async () => {
  const { url } = await listen((_, response) => response.writeHead(503).end("down for repairs"));
  expect(await errorOf(http, { Url: `${url}/a?k=1` })).toMatchObject({
    name: "States.Http.StatusCode.503",
    message: "Service Unavailable",
    excerpt: "down for repairs",
    retryable: true,
    details: { url: `${url}/a` },
  });
});

test("follows redirects, without taking headers to another site", async () => {
  const other = await listen(echo);
  const { url } = await listen((request, response) =>
    response.writeHead(302, { location: request.url === "/loop" ? "/loop" : other.url }).end(),
  );
  const { Body } = await outputOf(http, {
    Url: url,
    Method: "POST",
    Body: "x",
    Headers: { "X-Api-Key": "k" },
    Options,
  });
  expect([Body.method, Body.body, Body.headers["x-api-key"]]).toEqual(["GET", "", undefined]);
  expect((await errorOf(http, { Url: url, Options: { FollowRedirects: false } })).name).toBe(
    "States.Http.StatusCode.302",
  );
  expect((await errorOf(http, { Url: `${url}/loop` })).message).toContain("redirected more than 10 times");
});

test("a refused connection is TaskFailed, with the known cause", async () => {
  const server = await listen(echo);
  await once(server.close(), "close");
  expect(await errorOf(http, { Url: server.url })).toMatchObject({
    name: "States.TaskFailed",
    cause: { code: "ECONNREFUSED" },
  });
});

test.each([
  [{ ReadTimeout: 0.2 }, () => {}, "the server sent nothing within 0.2 s"],
  [{ ReadTimeout: 0.2 }, (_, response) => response.write("half"), "the server sent nothing within 0.2 s"],
  [
    { Timeout: 0.2, OpenTimeout: 50, WriteTimeout: 50, ReadTimeout: 50 },
    () => {},
    "no whole response came within 0.2 s",
  ],
])("a server that stalls ends at %j", async (Options, handler, words) => {
  const { url } = await listen(handler);
  expect(await errorOf(http, { Url: url, Options })).toMatchObject({
    name: "States.TaskFailed",
    message: expect.stringContaining(words),
  });
});

test("asks a proxy for the whole URL, with its own login", async () => {
  const proxy = await listen(echo);
  const { Body } = await outputOf(http, {
    Url: "http://127.0.0.1:9/a?b",
    Proxy: { Uri: proxy.url, User: "ann", Password: "p@ss" },
    Options,
  });
  expect(Body).toMatchObject({
    url: "http://127.0.0.1:9/a?b",
    headers: { host: "127.0.0.1:9", "proxy-authorization": `Basic ${btoa("ann:p@ss")}` },
  });
});

test.each([
  ["https://api.example.test", "proxy.test:3128"],
  ["http://api.example.test", undefined],
  ["https://db.inside.test", undefined],
  ["https://notinside.test", "proxy.test:3128"],
  ["https://localhost", undefined],
])("the environment's proxy for %s is %s", (url, host) => {
  vi.stubEnv("https_proxy", "proxy.test:3128")
    .stubEnv("http_proxy", "")
    .stubEnv("no_proxy", "a.test, .inside.test");
  onTestFinished(() => vi.unstubAllEnvs());
  expect(proxyFromEnvironment(new URL(url))?.host).toBe(host);
});

test.each([
  ["floe://http", {}, "Url is required"],
  ["floe://http", { Url: "file:///x", Method: "FETCH" }, "Url must be an http:// or https:// URL"],
  ["floe://log", { Message: "hi", Level: "LOUD" }, "Level must be one of DEBUG"],
  ["floe://log", [], "must be an object"],
  ["floe://htpp", {}, "there is no built-in resource"],
])("%s with %j is TaskFailed", async (resource, input, words) => {
  expect(await errorOf(only(task(resource)), input)).toMatchObject({
    name: "States.TaskFailed",
    message: expect.stringContaining(words),
  });
});

test("a server that switches protocols fails the Task", async () => {
  const { url } = await listen(({ socket }) =>
    socket.write("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"),
  );
  expect(await errorOf(http, { Url: url })).toMatchObject({
    name: "States.TaskFailed",
    message: `GET ${url}/ failed: the connection closed without a final HTTP response`,
  });
});

test("a credential is masked however the URL spells it", async () => {
  const { url } = await listen((request, response) => response.writeHead(404).end(`no ${request.url}`));
  const pin = "sword fish@é!";
  const requests = [{ Url: `${url}/${pin}?a=${pin}` }, { Url: `${url}/${pin}`, QueryParameters: { a: pin } }];
  for (const request of requests) {
    expect(await errorOf(http, request, { credentials: { pin } })).toMatchObject({
      excerpt: "no /***?a=***",
      details: { url: `${url}/***` },
    });
  }
});

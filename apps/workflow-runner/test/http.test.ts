import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { errorOf, machine, only, outputOf, task } from "./workflows.js";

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

const FORM = "application/x-www-form-urlencoded";
const grant = { grant_type: "client_credentials", scope: "read write" };

async function sent(request) {
  const { url } = await listen(echo);
  const { Body } = await outputOf(http, { ...request, Url: url + (request.Url ?? ""), Method: "POST" });
  return typeof Body === "string" ? JSON.parse(Body) : Body;
}

test.each([
  [undefined, undefined, grant, FORM, "grant_type=client_credentials&scope=read+write"],
  [FORM, Options, grant, FORM, "grant_type=client_credentials&scope=read+write"],
  ["Application/X-WWW-Form-Urlencoded ; charset=UTF-8", Options, { a: 1 }, undefined, "a=1"],
  [undefined, undefined, "a=b c", FORM, "a=b c"],
  [undefined, Options, '{"a": 1}', "application/json", '{"a": 1}'],
  [undefined, Options, [1], "application/json", "[1]"],
  ["application/json; charset=utf-8", undefined, { a: null }, undefined, '{"a":null}'],
  ["application/merge-patch+json", undefined, { a: 1 }, undefined, '{"a":1}'],
  ["application/x-amz-json-1.1", undefined, {}, undefined, "{}"],
  ["text/xml", Options, "<a/>", undefined, "<a/>"],
  ["text/plain", undefined, 7, undefined, "7"],
])("under %s with %j, the body %j follows its type", async (given, Options, Body, type, text) => {
  const { headers, body } = await sent({ Headers: { "CONTENT-type": given }, Options, Body });
  expect([headers["content-type"], body]).toEqual([type ?? given, text]);
});

test("a form and a query are written as Floe's client writes them", async () => {
  const fields = {
    z: "a b&c=é*~+",
    none: null,
    on: true,
    list: [1, { k: 2 }],
    empty: [],
    o: { y: 1, x: [""] },
  };
  const { url, body } = await sent({ Url: "/?z=old&kept=1", QueryParameters: fields, Body: fields });
  expect(body).toBe(
    "empty%5B%5D&list%5B%5D=1&list%5B%5D%5Bk%5D=2&none&o%5Bx%5D%5B%5D=&o%5By%5D=1&on=true&z=a+b%26c%3D%C3%A9%2A~%2B",
  );
  expect(url.slice("/?".length).split("&").sort()).toEqual(["kept=1", ...body.split("&")].sort());
});

test.each([
  ["text/xml", { a: 1 }, "Body is an object, which cannot be sent as text/xml"],
  ["multipart/form-data", { a: 1 }, "cannot be sent as multipart/form-data"],
  [undefined, [1], `Body is an array, which cannot be sent as ${FORM}`],
])("under %s, the body %j is refused before anything is sent", async (type, Body, words) => {
  const handler = vi.fn(echo);
  const { url } = await listen(handler);
  const error = await errorOf(http, { Url: url, Method: "POST", Headers: { "Content-Type": type }, Body });
  expect(error).toMatchObject({ name: "States.TaskFailed", message: expect.stringContaining(words) });
  expect(handler).not.toHaveBeenCalled();
});

test("a path finds a response's headers in any case, wherever they were stored, and no other field", async () => {
  const { url } = await listen((_, response) => response.setHeader("ETag", "v1").end());
  const definition = (Parameters) =>
    machine({
      Get: task("floe://http", {
        ResultSelector: { "tag.$": "$.Headers.ETag", "all.$": "$.Headers" },
        ResultPath: "$.got",
        Next: "Read",
      }),
      Read: { Type: "Pass", Parameters, End: true },
    });
  const paths = { "a.$": "$.got.tag", "b.$": "$.got.all['etag']", "c.$": "$.got.all.ETAG", "d.$": "$..Etag" };
  expect(await outputOf(definition(paths), { Url: url })).toEqual({ a: "v1", b: "v1", c: "v1", d: ["v1"] });
  expect((await errorOf(definition({ "a.$": "$.got.Tag" }), { Url: url })).name).toBe("States.Runtime");
});

test("a response over the payload limit can be trimmed, and fails only if it is kept", async () => {
  const { url } = await listen((_, response) =>
    response.setHeader("Content-Type", "Application/JSON").end(`{"count":3,"rest":"${"x".repeat(2 ** 20)}"}`),
  );
  const request = { Url: url, Options };
  const get = (fields, top) => only(task("floe://http", fields), top);
  expect(await outputOf(get({ ResultSelector: { "n.$": "$.Body.count" } }), request)).toEqual({ n: 3 });
  expect(await outputOf(get({ OutputPath: "$.Body.count" }), request)).toBe(3);
  expect(await outputOf(get({ ResultPath: null }), request)).toEqual(request);
  const inJsonata = get({ Output: "{% $states.result.Body.count %}" }, { QueryLanguage: "JSONata" });
  expect(await outputOf(inJsonata, request)).toBe(3);
  for (const fields of [{}, { ResultPath: "$$.Credentials" }])
    expect((await errorOf(get(fields), request)).name).toBe("States.DataLimitExceeded");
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

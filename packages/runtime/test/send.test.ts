import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { json, text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { readBody } from "../src/http/read-body.js";
import { send } from "../src/http/send.js";

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(server, { url: new URL(`http://127.0.0.1:${server.address().port}`) });
}

async function echo(request, response) {
  const { method, url, headers } = request;
  response.end(JSON.stringify({ method, url, headers, body: await text(request) }));
}

const withLogin = (url, username, password) => Object.assign(new URL(url), { username, password });

test("a proxy is asked for the whole URL, and each login goes in its own header", async () => {
  const proxy = { url: withLogin((await listen(echo)).url, "ann", "p%40ss") };
  const url = withLogin("http://a.invalid:8080/x?y", "bob", "100%");
  expect(await json(await send({ url, method: "POST", body: "é", proxy }))).toMatchObject({
    url: "http://a.invalid:8080/x?y",
    body: "é",
    headers: {
      host: "a.invalid:8080",
      authorization: `Basic ${btoa("bob:100%")}`,
      "proxy-authorization": `Basic ${btoa("ann:p@ss")}`,
    },
  });
});

test.each([
  [407, "", false],
  [429, "", true],
  [403, " for a.invalid", false],
  [503, " for a.invalid", true],
])("a proxy's %i to a tunnel names the server if it is about that", async (status, server, retryable) => {
  const proxy = await listen();
  proxy.on("connect", (_, socket) => socket.end(`HTTP/1.1 ${status} No\r\n\r\n`));
  await expect(send({ url: new URL("https://a.invalid"), proxy })).rejects.toMatchObject({
    name: "ProxyRefused",
    message: `the proxy at ${proxy.url.host} answered ${status}${server}`,
    retryable,
  });
});

test.each([
  ["http", "http"],
  ["http", "https"],
  ["socks5", "https"],
])("a %s proxy that is down is named, for %s, without its password", async (kind, scheme) => {
  const down = await listen();
  await once(down.close(), "close");
  const proxy = { url: new URL(`${kind}://ann:hunter22@${down.url.host}`) };
  const error = await send({ url: new URL(`${scheme}://a.invalid`), proxy }).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: "ProxyUnreachable", message: expect.stringContaining("ECONNREFUSED") });
  expect(JSON.stringify(error)).not.toContain("hunter22");
});

test("a server that is not TLS behind a tunnel is not the proxy's failure", async () => {
  const proxy = await listen();
  proxy.on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", () => socket.end("HTTP/1.1 400 Bad Request\r\n\r\n"));
  });
  await expect(send({ url: new URL("https://a.invalid"), proxy })).rejects.toMatchObject({ code: "EPROTO" });
});

test("stopping a request that waits for its tunnel closes the connection to the proxy", async () => {
  const [proxy, stop] = [await listen(), new AbortController()];
  const sent = send({ url: new URL("https://a.invalid"), proxy, signal: stop.signal });
  const [, socket] = await once(proxy, "connect");
  stop.abort(new Error("enough"));
  await expect(sent).rejects.toThrow("enough");
  await once(socket.resume(), "end");
  socket.destroy();
});

test("the time limit covers the answer's body", async () => {
  const { url } = await listen((_, response) => response.write("half"));
  await expect(send({ url, timeoutMs: 50 }).then(text)).rejects.toMatchObject({ code: "ETIMEDOUT" });
});

test("a redirect is followed only when the caller says so, and ten times at most", async () => {
  const { url } = await listen((request, response) =>
    response.writeHead(307, { location: `${request.url}x`, asked: request.url }).end(),
  );
  expect((await send({ url })).resume().headers.asked).toBe("/");
  expect((await send({ url, redirect: () => ({}) })).resume().headers.asked).toBe("/xxxxxxxxxx");
});

test.each([
  ["GET", "answered"],
  ["POST", "socket hang up"],
])("a %s on a kept-alive connection that the server drops: %s", async (method, outcome) => {
  const used = new Set();
  const { url } = await listen(({ socket }, response) => {
    if (used.has(socket)) socket.destroy();
    else response.end("answered");
    used.add(socket);
  });
  await text(await send({ url }));
  await new Promise(setImmediate);
  expect(await send({ url, method }).then(text, ({ message }) => message)).toBe(outcome);
});

test("an endless body is read only a little past its limit", async () => {
  function* endless() {
    for (;;) yield Buffer.alloc(10);
  }
  expect(await readBody(endless(), 25)).toHaveLength(30);
});

test.each([
  ["NotAllowed", [5, 0], 2, " for a.invalid", false],
  ["ConnectionRefused", [5, 0], 5, " for a.invalid", true],
  ["that it needs another login", [5, 255], 0, "", false],
])("a SOCKS proxy that answers %s was reached", async (answer, greeting, reply, server, retryable) => {
  const proxy = createTcpServer((socket) => {
    const answers = [greeting, [5, reply, 0, 1, 0, 0, 0, 0, 0, 0]];
    socket.on("data", () => socket.write(Buffer.from(answers.shift()))).on("error", () => {});
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => proxy.close());
  const url = new URL(`socks5://ann:100%@127.0.0.1:${proxy.address().port}`);
  await expect(send({ url: new URL("https://a.invalid"), proxy: { url } })).rejects.toMatchObject({
    name: "ProxyRefused",
    message: `the proxy at ${url.host} answered ${answer}${server}`,
    retryable,
  });
});

test.each(["http", "https"])("a proxy that fails at TLS is named, for %s", async (scheme) => {
  const proxy = { url: new URL(`https://${(await listen()).url.host}`) };
  await expect(send({ url: new URL(`${scheme}://a.invalid`), proxy })).rejects.toMatchObject({
    name: "ProxyUnreachable",
  });
});

test("the limit on silence covers the wait for a tunnel", async () => {
  const proxy = await listen();
  proxy.on("connect", (_, socket) => socket.resume().on("end", () => socket.destroy()));
  await expect(send({ url: new URL("https://a.invalid"), proxy, idleMs: 50 })).rejects.toMatchObject({
    code: "ETIMEDOUT",
  });
});

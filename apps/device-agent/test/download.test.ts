import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { get } from "../src/connector/muxpi/get.js";
import { bench } from "./support/stage.js";

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(server, { host: `127.0.0.1:${server.address().port}` });
}

function echo({ url, headers }, response) {
  response.end(JSON.stringify({ url, login: headers.authorization ?? null }));
}

function useProxy(address) {
  for (const name of ["http_proxy", "https_proxy", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) vi.stubEnv(name, address);
  onTestFinished(() => void vi.unstubAllEnvs());
}

function provision(url) {
  const device = { device_ip: "dut.invalid", control_host: "control.invalid", test_device: "card" };
  return bench({ ssh: "exit 255" }).stage("muxpi", "provision", device, { provision_data: { url } });
}

test.each([
  ["a path", () => "/moved", `Basic ${btoa("ann:p@ss")}`],
  ["a whole URL of the same site", (own) => `http://${own}/moved`, `Basic ${btoa("ann:p@ss")}`],
  ["another site", (_, other) => `http://${other}/moved`, null],
])("a URL's login stays with its own site, after a redirect to %s", async (_, locate, login) => {
  const other = await listen(echo);
  const own = await listen((request, response) => {
    if (request.url === "/moved") echo(request, response);
    else response.writeHead(302, { location: locate(own.host, other.host) }).end();
  });
  expect(await json(await get(`http://ann:p%40ss@${own.host}/image`, {}))).toEqual({ url: "/moved", login });
});

test("HTTP_PROXY is asked for the image", async () => {
  useProxy((await listen(echo)).host);
  expect(await json(await get("http://images.invalid/a.img", {}))).toEqual({
    url: "http://images.invalid/a.img",
    login: null,
  });
});

test("an image that is not found through a proxy is the job's fault", async () => {
  useProxy((await listen((_, response) => response.writeHead(404).end())).host);
  const { error } = await provision("http://images.invalid/a.img");
  expect(error).toMatchObject({ fault: "user", hint: "check provision_data.url" });
});

async function refusing(status) {
  const proxy = await listen((_, response) => response.writeHead(status).end());
  return proxy.on("connect", (_, socket) => socket.end(`HTTP/1.1 ${status} No\r\n\r\n`)).host;
}

async function hangingUp() {
  return (await listen()).on("connection", (socket) => socket.destroy()).host;
}

test.each([
  ["wants a login", "http", () => refusing(407), "ProxyRefused", 0],
  ["wants a login", "https", () => refusing(407), "ProxyRefused", 0],
  ["forbids the site", "https", () => refusing(403), "ProxyRefused", 0],
  ["cannot reach the site", "https", () => refusing(503), "ProxyRefused", 60],
  ["hangs up", "https", hangingUp, "ProxyUnreachable", 60],
  ["is no URL", "http", () => "ftp://proxy.invalid", "InvalidProxy", 0],
])("a proxy that %s, for %s, is the lab's fault", async (_, scheme, start, name, retriedFor) => {
  useProxy(await start());
  const { error, seconds } = await provision(`${scheme}://images.invalid/a.img`);
  const fault = "infrastructure";
  expect(error).toMatchObject({ name: "ProvisioningError", fault, cause: { name, fault } });
  expect(seconds).toBe(retriedFor);
});

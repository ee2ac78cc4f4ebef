import { once } from "node:events";
import { request } from "node:http";
import { PASSWORD } from "@failform/test-support/deis-client";
import { expect, test } from "vitest";
import { clientOf } from "../src/auth/client.js";
import { startController } from "./support/controller.js";
import { emptySqlite } from "./support/database.js";
import { serveInProcess, startInProcess } from "./support/in-process.js";

/** The status of a request from another loopback address, which may say whom it forwards for. */
async function post(url, localAddress, password, forwardedFor?, route = "login") {
  const headers = forwardedFor ? { "x-forwarded-for": forwardedFor } : {};
  const sent = request(`${url}/v2/auth/${route}`, { method: "POST", localAddress, headers });
  const [response] = await once(sent.end(JSON.stringify({ username: "admin", password })), "response");
  return response.resume().statusCode;
}

const twelve = async (send) => (await Promise.all(Array.from({ length: 12 }, (_, n) => send(n)))).sort();
const LOCKED_AFTER_TEN = [...Array(10).fill(400), 429, 429];

test("a stranger locks out nobody else, not even behind a proxy that was never named", async () => {
  const { url } = await startInProcess(emptySqlite());
  expect(await post(url, "127.0.0.2", PASSWORD, "192.0.2.1")).toBe(200);
  // A forged header earns no more guesses.
  expect(await twelve((n) => post(url, "127.0.0.2", "guess", `203.0.113.${n}`))).toEqual(LOCKED_AFTER_TEN);
  expect(await post(url, "127.0.0.2", PASSWORD, "192.0.2.1, 203.0.113.1")).toBe(429);
  expect(await post(url, "127.0.0.2", PASSWORD, "192.0.2.1")).toBe(200);
  expect(await post(url, "127.0.0.1", PASSWORD)).toBe(200);
  expect(await post(url, "127.0.0.3", PASSWORD)).toBe(200);
});

test("behind a trusted proxy, each client is the address that the proxy saw", async () => {
  const { url } = await startController(emptySqlite(), { flags: ["--trust-proxy", "::1, 127.0.0.2/31"] });
  const guess = (n) =>
    post(url, "127.0.0.2", "guess", `192.0.2.${n}, [2001:db8::${n}]:${4000 + n}, 127.0.0.3`);
  expect(await twelve(guess)).toEqual(LOCKED_AFTER_TEN);
  expect(await post(url, "127.0.0.2", PASSWORD, "192.0.2.1")).toBe(200);
});

test("guesses at the bootstrap secret do not keep the operator from setting up", async () => {
  const env = { FAILFORM_BOOTSTRAP_SECRET: PASSWORD };
  const { url } = await serveInProcess("sqlite::memory:", { env });
  const register = (address, password) => post(url, address, password, undefined, "register");
  expect(await twelve(() => register("127.0.0.2", "guess"))).toEqual([...Array(10).fill(403), 429, 429]);
  expect(await register("127.0.0.1", PASSWORD)).toBe(201);
});

test.each([
  ["192.0.2.1:4711", "192.0.2.1"],
  ["::ffff:c000:201", "192.0.2.1"],
  ["2001:DB8:0:1:a:b:c:d", "2001:db8:0:1::/64"],
  ["2001:db8::192.0.2.1", "2001:db8::/64"],
  ["fe80::1%br-lan.5", "fe80::/64"],
  ["unknown", "127.0.0.1"],
  ["0x7f.2", "127.0.0.1"],
])("a client that a trusted proxy calls %s counts as %s", (ip, network) => {
  expect(clientOf({ ip, socket: { remoteAddress: "127.0.0.1" }, headers: {} }).network).toBe(network);
});

// Sentry's own SDKs for Python, Go and browsers.
import { fileURLToPath } from "node:url";
import { rootCause } from "@failform/error-envelope";
import { freePort } from "@failform/test-support/free-port";
import {
  buildGo,
  GO_LIBRARIES,
  OLD_GO_LIBRARIES,
  OLD_PYTHON,
  PYTHON,
} from "@failform/test-support/languages";
import { startReceiver } from "@failform/test-support/receiver";
import { buildSync } from "esbuild";
import { execa } from "execa";
import { expect, test } from "vitest";
import { visit } from "./browser.js";
import { chainOf, startSentryInbox } from "./sentry.js";

const tokens = { send: ["sending0123"], read: ["reading0123"] };
const service = (name) => fileURLToPath(new URL(`services/${name}`, import.meta.url));

/** Runs a program that reports to a new inbox. `about` finds a report by words of its outermost message. */
async function hear(...command) {
  const { dsn, call } = await startSentryInbox({ tokens });
  const port = await freePort();
  const env = { SENTRY_DSN: dsn("shop"), CLOSED_PORT: String(port), PRIVATE: "ada-4711" };
  await execa(command[0], command.slice(1), { env, reject: false });
  const list = async (what) =>
    (await call(`/v1/${what}`, { headers: { authorization: "Bearer reading0123" } })).results;
  const all = await list("reports");
  expect(new Set(all.map(({ source }) => source))).toEqual(new Set(["shop"]));
  expect(JSON.stringify(all)).not.toContain("ada-4711");
  const about = (words) => all.find(({ data }) => data.message.includes(words));
  const groupingOf = async ({ fingerprint }) => (await list(`causes?fingerprint=${fingerprint}`))[0].grouping;
  return { all, about, groupingOf, port };
}

test.for([
  ["2", PYTHON],
  ["1.9", OLD_PYTHON],
])("Python's SDK %s", async ([version, python]) => {
  const { all, about, groupingOf, port } = await hear(python, service("sentry-python.py"));
  expect(all).toHaveLength(4);
  const logged = about("invoice 7 was not sent");
  expect(logged).toMatchObject({ release: "billing@2.0", environment: "staging", instance: "web-2" });
  expect(chainOf(logged.data).slice(1, 3)).toEqual([
    `RuntimeError: cannot charge at 127.0.0.1:${port}`,
    "ConnectionRefusedError: [Errno 111] Connection refused",
  ]);
  expect(await groupingOf(logged)).toMatchObject({ what: "server down", where: [`localhost:${port}`] });
  expect(about("the plan").data).toMatchObject({ name: "LoggedError", message: "the plan gold is full" });

  const crash = about("Expecting property name");
  expect(crash).toMatchObject({ crashed: true, data: { name: "json.decoder.JSONDecodeError" } });
  expect((await groupingOf(crash)).where).toEqual(["sentry-python.py, in read_plan"]);
  // Version 1.9 does not send a group's members.
  const members = [
    ["OSError: first", "KeyError: 'a'"],
    ["OSError: second", "KeyError: 'b'"],
  ];
  expect(about("no mirror").data.errors?.map(chainOf)).toEqual(version === "2" ? members : undefined);
});

test.for([
  ["0.29", GO_LIBRARIES],
  ["0.11", OLD_GO_LIBRARIES],
])("Go's SDK %s", async ([, libraries]) => {
  const { all, about, groupingOf, port } = await hear(await buildGo(service("sentry-go.go"), libraries));
  expect(all).toHaveLength(3);
  const { data } = about("cannot reserve");
  expect(
    chainOf(data)
      .slice(0, 4)
      .map((level) => level.split(": ")[0]),
  ).toEqual(["Error", "*net.OpError", "*os.SyscallError", "syscall.Errno"]);
  expect(rootCause(data)).toMatchObject({ code: "ECONNREFUSED", culprit: `localhost:${port}` });
  expect(about("shelf").data.stack).toMatch(/^ {4}at main\.main \(\/.*sentry-go\.go:\d+\)/);
  expect(await groupingOf(about("index out of range"))).toMatchObject({
    what: expect.stringMatching(/^Panic: /),
    where: ["main.cheapest (sentry-go.go)"],
  });
});

test("a page's SDK sends from an allowed origin only, and can read nothing", async () => {
  const [script] = buildSync({
    entryPoints: [service("sentry-browser.mjs")],
    bundle: true,
    write: false,
  }).outputFiles;
  const serve = ({ path }) =>
    path === "/shop.js"
      ? { body: script.contents }
      : { headers: { "content-type": "text/html" }, body: Buffer.from('<script src="/shop.js"></script>') };
  const [shop, other] = [await startReceiver(serve), await startReceiver(serve)];
  const { url, dsn, reports } = await startSentryInbox({ origins: [shop.url] });
  /** Resolves to the status that the SDK saw. */
  const fail = (page) => page.evaluate((to) => globalThis.checkOut(to), dsn("shop"));

  expect(await fail(await visit(other.url, { peer: url }))).toBeUndefined();
  const page = await visit(`${shop.url}/?user=ada-4711`, { peer: url });
  expect(await fail(page)).toBe(200);
  const all = await reports();
  expect(all).toMatchObject([
    { source: "shop", data: { name: "TypeError", stack: expect.stringContaining("at totalOf") } },
  ]);
  expect(JSON.stringify(all)).not.toMatch(/ada-4711|Chrome/);
  await expect(page.evaluate((from) => fetch(`${from}/v1/reports`), url)).rejects.toThrow("Failed to fetch");
});

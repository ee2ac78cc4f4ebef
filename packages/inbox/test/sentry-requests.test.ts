// Sentry's routes: keys, framing, compression, limits and browsers.
import { join } from "node:path";
import { brotliCompressSync, constants, deflateSync, gzipSync } from "node:zlib";
import { scratch } from "@failform/test-support/executables";
import { eventually } from "@failform/test-support/receiver";
import { isRateLimited, updateRateLimits } from "@sentry/core";
import fc from "fast-check";
import Libsql from "libsql";
import { describe, expect, test } from "vitest";
import { envelope, event, item, newId, startSentryInbox } from "./sentry.js";
import { startInbox } from "./start.js";

const tokens = { send: ["sending0123"], read: ["reading0123"] };
const asReader = { headers: { authorization: "Bearer reading0123" } };
const one = (fields) => envelope([item("event", event(fields))]);

describe("the key", () => {
  const ways = {
    "X-Sentry-Auth": (key) => [
      one(),
      { "x-sentry-auth": `Sentry sentry_version=7,sentry_key=${key}, sentry_client=x` },
    ],
    Authorization: (key) => [one(), { authorization: `Sentry sentry_key=${key}` }],
    "the query": (key) => [one(), {}, `/api/1/envelope/?sentry_version=7&sentry_key=${key}`],
    "the envelope": (key) => [envelope([item("event", event())], { dsn: `https://${key}@inbox.example/1` })],
    "a compressed envelope": (key) => [
      gzipSync(envelope([item("event", event())], { dsn: `https://${key}:old@inbox.example/1` })),
      { "content-encoding": "gzip" },
    ],
  };
  test.for(Object.entries(ways))("in %s must be a send token", async ([, request]) => {
    const { post, call } = await startSentryInbox({ tokens });
    expect(await post(...request("guessing0123"))).toMatchObject({
      http: 401,
      detail: expect.stringContaining("DSN"),
    });
    expect(await post(...request("reading0123"))).toMatchObject({ http: 403 });
    const { id } = await post(...request("sending0123"));
    expect(await call("/v1/reports", asReader)).toMatchObject({ results: [{ id }] });
  });

  test("cannot be left out, reads nothing, and is masked where an event holds it", async () => {
    const { post, call } = await startSentryInbox({ tokens });
    for (const path of ["/api/1/envelope/", "/api/1/store/"])
      expect((await post(one(), {}, path)).http).toBe(401);
    expect((await call("/v1/reports?sentry_key=sending0123")).http).toBe(401);
    await post(one({ message: "cannot reach sending0123" }), {}, "/api/1/envelope/?sentry_key=sending0123");
    expect((await call("/v1/reports", asReader)).results[0].data.message).toBe("cannot reach ***");
  });
});

test("a browser token sends failures with an SDK, and can do nothing else", async () => {
  const { post, call } = await startSentryInbox({ tokens: { ...tokens, browser: ["browsing0123"] } });
  const headers = { authorization: "Bearer browsing0123", "content-type": "application/json" };
  expect((await post(one(), {}, "/api/1/envelope/?sentry_key=browsing0123")).http).toBe(200);
  expect((await post("{}", headers, "/v1/logs")).http).toBe(200);
  for (const path of ["/v1/reports?type=failform.recovery.v1&subject=db", "/v1/alertmanager"])
    expect((await post("{}", headers, path)).http).toBe(403);
  expect((await call("/v1/reports", { headers })).http).toBe(403);
  await expect(startInbox({ tokens: { ...tokens, browser: tokens.read } })).rejects.toThrow("must differ");
});

describe("an envelope", () => {
  test("is stored once, under its header's id, however often and by whichever route it is sent", async () => {
    const { post, reports } = await startSentryInbox({ prefix: "/failures" });
    const id = newId();
    const dashed = id.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-").toUpperCase();
    expect(await post(envelope([item("event", event())], { event_id: id }))).toMatchObject({ http: 200, id });
    expect(await post(one({ event_id: dashed }), {}, "/api/1/envelope")).toMatchObject({ http: 200, id });
    expect(await post(JSON.stringify(event({ event_id: id })), {}, "/api/1/store")).toMatchObject({
      http: 200,
      id,
    });
    expect(await reports()).toMatchObject([{ id }]);
  });

  test("has its other items counted and skipped, whatever their payloads hold", async () => {
    const { post, reports, metrics } = await startSentryInbox();
    const items = [
      item("attachment", `line\n${item("event", event({ message: "inside" }))}\n`),
      '{"type":"attachment"}\n',
      item("session", {}),
      item("transaction", event({ type: "transaction" })),
      item("made up", "?"),
      `{"type":"event"}\n${JSON.stringify(event({ message: "naïve ✓" }))}\n`,
    ];
    expect(await post(envelope(items))).toMatchObject({ http: 200 });
    expect(await post("{}")).toMatchObject({ http: 200 });
    await post(JSON.stringify(event({ type: "transaction" })), {}, "/api/1/store/");
    expect(await reports()).toMatchObject([{ data: { message: "naïve ✓" } }]);
    const counts = (await metrics()).match(/(?<=skipped_total{protocol="sentry",kind=).*/g);
    expect(counts).toEqual(['"attachment"} 2', '"session"} 1', '"transaction"} 2', '"other"} 1']);
  });

  test.for([
    ["is not JSON", item("event", "{oops"), "not JSON"],
    ["is no object", item("event", "[]"), "not a JSON object"],
    ["says nothing", item("event", {}), "neither an exception nor a message"],
    ["has a broken header", `{"type":\n${JSON.stringify(event({ type: "error" }))}`, "header"],
    ["has no type", `{"length":2}\n{}`, "header"],
    ["is longer than it says", item("event", event(), { length: 5 }), "length"],
    ["is shorter than it says", item("attachment", "abc", { length: 1e6 }), "length"],
    ["has a length that is none", item("event", event(), { length: -1 }), "length"],
    ["has too many brackets", item("event", "[".repeat(100_001)), "opening brackets"],
    ["is too large", item("event", event({ message: "x".repeat(2 ** 22) })), "over the limit"],
  ])("keeps the neighbours of an item that %s", async ([, bad, why]) => {
    const { post, reports } = await startSentryInbox();
    const [before, after] = [event(), event()];
    const answer = await post(
      envelope([item("event", before), bad, item("event", after)], { event_id: newId() }),
    );
    expect(answer).toMatchObject({ http: 200, rejected: [{ detail: expect.stringContaining(why) }] });
    expect((await reports()).map(({ id }) => id).sort()).toEqual([before.event_id, after.event_id].sort());
    const alone = await post(envelope([bad]));
    expect([alone.http, alone.headers.get("x-sentry-error")]).toEqual([400, expect.stringContaining(why)]);
  });

  test("may have been saved with a byte order mark, CRLF and blank lines", async () => {
    const { post, reports } = await startSentryInbox();
    await post(
      `\ufeff${envelope(["", item("event", event()), "", item("event", event())])}\n\n`.replaceAll(
        "\n",
        "\r\n",
      ),
    );
    expect(await reports()).toHaveLength(2);
  });

  test("is refused if it has no header, or too many items", async () => {
    const { post } = await startSentryInbox();
    for (const body of ["", "[]\n", "<html>"])
      expect(await post(body)).toMatchObject({ http: 400, detail: expect.stringContaining("must begin") });
    expect((await post(envelope(Array(1000).fill(item("session", {}))))).http).toBe(200);
    expect((await post(envelope(Array(1001).fill(item("session", {}))))).http).toBe(413);
  });

  test("never fails the inbox, nor costs a good first item, whatever follows", async () => {
    const { post } = await startSentryInbox();
    const header = fc.record({
      type: fc.constantFrom("event", "session", 1),
      length: fc.oneof(fc.nat(40), fc.jsonValue()),
    });
    const line = fc.oneof(header.map(JSON.stringify), fc.json(), fc.string({ unit: "binary" }));
    const property = fc.asyncProperty(fc.array(line), async (lines) => {
      const good = event();
      expect(await post(envelope([item("event", good), ...lines]))).toMatchObject({
        http: 200,
        id: good.event_id,
      });
    });
    await fc.assert(property, { seed: 18, numRuns: 200 });
  });
});

describe("compression", () => {
  const quickly = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } };
  const packers = Object.entries({
    gzip: gzipSync,
    deflate: deflateSync,
    br: (bytes) => brotliCompressSync(bytes, quickly),
  });

  test.for(packers)("%s is unpacked up to the limit", async ([encoding, pack]) => {
    const { post, reports } = await startSentryInbox();
    const headers = { "content-encoding": encoding };
    const beside = (bytes) => pack(envelope([item("attachment", "x".repeat(bytes)), item("event", event())]));
    expect((await post(pack(JSON.stringify(event())), headers, "/api/1/store/")).http).toBe(200);
    expect((await post(beside(15 * 2 ** 20), headers)).http).toBe(200);
    expect(await post(beside(16 * 2 ** 20), headers)).toMatchObject({
      http: 413,
      detail: expect.stringContaining("unpacked"),
    });
    expect(await post(pack(one()).subarray(0, 20), headers)).toMatchObject({
      http: 400,
      detail: expect.stringContaining(`cannot be unpacked as ${encoding}`),
    });
    expect(await reports()).toHaveLength(2);
  });

  test("a crowd of bodies that unpack to gigabytes is refused, and others are served", async () => {
    const { post } = await startSentryInbox();
    const bomb = Buffer.concat(Array(200).fill(gzipSync(Buffer.alloc(2 ** 24))));
    const crowd = Array.from({ length: 8 }, () => post(bomb, { "content-encoding": "gzip" }));
    expect((await post(one())).http).toBe(200);
    expect((await Promise.all(crowd)).map(({ http }) => http)).toEqual(Array(8).fill(413));
  });

  test("takes the base64 of the Raven clients, within the same limit", async () => {
    const { post } = await startSentryInbox();
    const send = (fields) =>
      post(deflateSync(JSON.stringify(event(fields))).toString("base64"), {}, "/api/1/store/");
    expect((await send()).http).toBe(200);
    expect(await send({ message: "x".repeat(2 ** 22) })).toMatchObject({
      http: 400,
      detail: expect.stringContaining("4194304"),
    });
  });

  test("names an encoding that it does not know", async () => {
    const { post } = await startSentryInbox();
    expect(await post(one(), { "content-encoding": "zstd" })).toMatchObject({
      http: 415,
      detail: expect.stringContaining("zstd"),
    });
  });
});

test("nothing is answered before the commit, and overload is a rate limit", async () => {
  const path = join(scratch(), "inbox.db");
  const { post, reports } = await startSentryInbox({ database: `sqlite:${path}`, maxBacklog: 1 });
  const other = new Libsql(path, { timeout: 30_000 });
  other.exec("begin immediate");
  const answers = [];
  const both = Promise.all([1, 2].map(() => post(one()).then((answer) => answers.push(answer))));
  await eventually(() => expect(answers).toMatchObject([{ http: 429 }]));
  expect(Object.fromEntries(answers[0].headers)).toMatchObject({
    "retry-after": "1",
    "x-sentry-rate-limits": "1::organization",
  });
  // As the SDKs for JavaScript read it.
  const limits = updateRateLimits(
    {},
    { statusCode: 429, headers: Object.fromEntries(answers[0].headers) },
    0,
  );
  expect([999, 1000].map((now) => isRateLimited(limits, "error", now))).toEqual([true, false]);
  other.exec("commit");
  await both;
  expect(await reports()).toMatchObject([{ id: answers[1].id }]);
});

describe("a page of another site", () => {
  const [shop, other] = ["https://shop.example.com", "https://other.example.com"];

  test.for([{}, { tokens }])("may send only if it is allowed, and never read", async (options) => {
    const { post, call } = await startSentryInbox({ ...options, origins: ["https://Shop.example.com:443/"] });
    const path = "/api/1/envelope/?sentry_key=sending0123";
    const allowed = await post(one(), { origin: shop }, path);
    expect([allowed.http, allowed.headers.get("access-control-allow-origin")]).toEqual([200, shop]);
    expect((await call(path, { method: "OPTIONS", headers: { origin: shop } })).http).toBe(204);
    expect(await post(one(), { origin: other }, path)).toMatchObject({
      http: 403,
      detail: expect.stringContaining("--allow-origin"),
    });
    expect((await call(path, { method: "OPTIONS", headers: { origin: other } })).http).toBe(403);
    const read = await call("/v1/reports", {
      headers: { origin: shop, authorization: "Bearer sending0123" },
    });
    expect([read.http, read.headers.get("access-control-allow-origin")]).toEqual([403, null]);
    expect((await call("/v1/reports", asReader)).results).toHaveLength(1);
  });

  test("is refused by default, and let in by *", async () => {
    expect((await (await startSentryInbox()).post(one(), { origin: shop })).http).toBe(403);
    expect((await (await startSentryInbox({ origins: ["*"] })).post(one(), { origin: shop })).http).toBe(200);
  });

  test.for(["shop.example.com", "https://shop.example.com/cart", "https://*.example.com"])(
    "%s is no origin",
    async (origin) => {
      await expect(startInbox({ origins: [origin] })).rejects.toThrow("a scheme and a host with no path");
    },
  );
});

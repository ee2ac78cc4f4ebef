import { createRequire } from "node:module";
import { reportSchema } from "@failform/error-envelope/schema";
import { eventually } from "@failform/test-support/receiver";
import { stall } from "@failform/test-support/stall";
import { CloudEvent, HTTP } from "cloudevents";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ShareCounter } from "../src/query/shares.js";
import { report, startInbox, startSharedInbox } from "./start.js";

const empty = await startSharedInbox();

describe("POST /v1/reports", () => {
  test("takes a bare envelope as curl sends it, named by the query", async () => {
    const { send, reports } = await startInbox();
    const form = { "content-type": "application/x-www-form-urlencoded" };
    await send(
      { message: "backup failed", cause: "disk full" },
      "?source=cron&subject=nightly&environment=prod&id=7",
      form,
    );
    await send({ message: "no more than a message" });
    expect(await reports()).toMatchObject([
      { source: "unknown", data: { name: "Error", cause: null, phase: null } },
      {
        id: "7",
        source: "cron",
        subject: "nightly",
        environment: "prod",
        data: { cause: { message: "disk full" } },
      },
    ]);
  });

  test("takes a script's query as it comes: empty variables, and a + in the time", async () => {
    const { send, reports } = await startInbox();
    await send({ message: "a" }, "?source=&subject=&id=&time=");
    await send({ message: "b" }, "?time=2020-01-31T12:00:00+01:00");
    expect(await reports()).toMatchObject([{ source: "unknown" }, { time: "2020-01-31T12:00:00+01:00" }]);
  });

  test("keeps every bare envelope of a batch apart, whatever id the query gives", async () => {
    const { send } = await startInbox();
    const batch = [{ message: "a" }, { message: "b" }];
    expect(await send(batch, "?id=7")).toMatchObject({ accepted: 2 });
    expect(await send(batch, "?id=7")).toMatchObject({ duplicates: 2 });
  });

  test.each(["binary", "structured"])("takes the CloudEvents SDK's %s mode", async (mode) => {
    const { call, reports } = await startInbox();
    const sent = report("disk full", { subject: "job/7" });
    await call("/v1/reports", { method: "POST", ...HTTP[mode](new CloudEvent(sent)) });
    expect(await reports()).toMatchObject([sent]);
  });

  test.each(["binary", "structured"])("takes a folded report in the SDK's %s mode", async (mode) => {
    const { call, reports, causes } = await startInbox();
    const sent = report("disk full", {
      count: 70,
      lasttime: new Date().toISOString(),
      subjects: '["a","b"]',
    });
    await call("/v1/reports", { method: "POST", ...HTTP[mode](new CloudEvent(sent)) });
    expect([await reports(), await causes()]).toMatchObject([[sent], [{ count: 70 }]]);
  });

  test.each([
    ...[0, -1, 1.5, 2 ** 31, 1e300, "many", "1e3", "", true, [2]].map((count) => [
      { count },
      "count: must be a whole number from 1 to 2147483647",
    ]),
    [{ lasttime: "later" }, "lasttime: give a time with its zone, such as 2026-01-31T12:00:00Z"],
    ...["a,b", "[1]", "{}", ["a"]].map((subjects) => [
      { subjects },
      "subjects: must be a string that holds a JSON list of strings",
    ]),
  ])("does not guess what %j stands for", async (attributes, detail) => {
    expect(await empty.send(report("a", attributes))).toMatchObject({ http: 400, detail });
  });

  test.each(["utf8", "utf16le"])("takes a file saved as %s with a byte order mark", async (encoding) => {
    const { call, reports } = await startInbox();
    await call("/v1/reports", {
      method: "POST",
      body: Buffer.from('\ufeff{\r\n"message": "Größe"}\r\n', encoding),
    });
    expect(await reports()).toMatchObject([{ data: { message: "Größe" } }]);
  });

  test("stores the good items of a batch, and names each bad one", async () => {
    const { call, reports } = await startInbox();
    const items = [
      report("a"),
      { ...report("b", { id: "b" }), time: "yesterday" },
      7,
      { name: "NoMessage" },
      report("c", { id: "c\0" }),
      report("d"),
    ];
    const deep = `${'{"message":"x","cause":'.repeat(50_000)}null${"}".repeat(50_000)}`;
    expect(
      await call("/v1/reports", { method: "POST", body: `${JSON.stringify(items).slice(0, -1)},${deep}]` }),
    ).toMatchObject({
      http: 200,
      accepted: 2,
      rejected: [
        { index: 1, id: "b", source: "billing", detail: expect.stringMatching(/^time: /) },
        { index: 2, detail: expect.stringContaining("JSON object") },
        { index: 3, detail: "it must be an envelope, with a message that is not empty" },
        { index: 4, detail: "id: must not hold control characters" },
        { index: 6, detail: "it nests more than 80 deep" },
      ],
    });
    expect(await reports()).toHaveLength(2);
  });

  test("takes the deepest envelope that a writer may write", async () => {
    const { send, reports } = await startInbox();
    let data = { name: "Root", message: "root", cause: null, phase: null };
    for (let depth = 1; depth < 32; depth++)
      data = { name: "Level", message: "x", cause: null, phase: null, errors: [data] };
    await send(report("", { data }));
    expect((await reports())[0].data).toEqual(data);
  });

  test.each([
    ["an empty body", "", 400, "not JSON"],
    ["broken JSON", '{"message": hunter22}', 400, "not JSON"],
    ["a lone bad report", JSON.stringify(report("a", { type: "other" })), 400, "type: "],
    ["a time without a zone", JSON.stringify(report("a", { time: "2020-01-31T12:00:00" })), 400, "its zone"],
    ["OTLP, so that the sender keeps it", '{"resourceLogs": []}', 415, "/v1/logs"],
    ["a hundred thousand brackets", "[".repeat(1e5) + "]".repeat(1e5), 400, "as a JSON object"],
    ["too many reports", JSON.stringify(Array(1001).fill({})), 413, "at most 1000"],
  ])("refuses %s", async (_what, body, http, detail) => {
    const answer = await empty.call("/v1/reports", { method: "POST", body });
    expect(answer).toMatchObject({ http, detail: expect.stringContaining(detail) });
    expect(answer.detail).not.toContain("hunter22");
    expect(answer.headers.get("content-type")).toContain("application/problem+json");
  });

  test("shortens a wide envelope, says by how much, and keeps its root cause and attributes", async () => {
    const { send, reports } = await startInbox();
    const wide = Object.fromEntries(Array.from({ length: 40_000 }, (_, n) => [`k${n}`, n]));
    await send({
      ...wide,
      ...report("root", { subject: "job", count: 3, data: { details: wide } }),
    });
    const [stored] = await reports();
    expect(stored).toMatchObject({ subject: "job", count: 3, k0: 0, data: { cause: { message: "root" } } });
    expect(Object.keys(stored.data.details).length + stored.data.omitted.details).toBe(40_000);
    expect(JSON.stringify(stored).length).toBeLessThan(67_000);
  });

  test("stores 250,000 details shortened and a full batch whole, after a huge body that it refuses", async () => {
    const { send, reports, call } = await startInbox();
    const details = (length) => ({ ...Array(length).fill(0) });
    const answers = await Promise.all([
      call("/v1/reports", { method: "POST", body: "x".repeat(2 ** 21) }),
      send(report("wide", { subject: "wide", data: { details: details(250_000) } })),
      send(Array.from({ length: 1000 }, () => report("full", { data: { details: details(200) } }))),
    ]);
    expect(answers).toMatchObject([{ http: 400 }, { accepted: 1 }, { accepted: 1000 }]);
    const [{ data }] = await reports("subject=wide");
    expect(Object.keys(data.details).length + data.omitted.details).toBe(250_000);
    expect((await reports("q=full&limit=1"))[0].data.details).toEqual(details(200));
  });

  test("a wide root cause does not cost the level above its details", async () => {
    const { send, reports } = await startInbox();
    const cause = { message: "root", details: { ...Array(40_000).fill(0) } };
    await send({ message: "top", details: { pod: "web-1" }, cause });
    expect((await reports())[0].data.details).toEqual({ pod: "web-1" });
  });

  test("refuses a compressed body before it is sent", async () => {
    const { answer } = stall(`${empty.url}/v1/reports`, 10, { "content-encoding": "gzip" });
    expect(await answer).toMatchObject({ status: 415 });
  });

  test("cuts off stalled uploads past 32 MiB, and still serves others", async () => {
    const { url, send } = await startInbox();
    const answers = [];
    for (let n = 0; n < 12; n++)
      stall(`${url}/v1/reports`, 4e6).answer.then((answer) => answers.push(answer));
    await eventually(() => expect(answers.length).toBeGreaterThanOrEqual(4));
    expect(answers.map(({ text }) => text).join()).toContain("too many unfinished uploads");
    expect(await send({ message: "x".repeat(4e6) })).toMatchObject({ accepted: 1 });
  });

  test("refuses too large a body by its stated length", async () => {
    const response = await empty.app.inject({
      method: "POST",
      url: "/v1/reports",
      headers: { "content-length": "5000000" },
      body: "{}",
    });
    expect(response.json()).toMatchObject({
      status: 413,
      detail: "the body is over the limit of 4194304 bytes",
    });
  });

  test("says where reports go when they are sent to the page", async () => {
    const answer = await empty.call("/", { method: "POST", body: "{}" });
    expect(answer).toMatchObject({ http: 404, detail: "send reports to /v1/reports" });
  });

  test("either stores or names every item, whatever its fields hold, and stores only valid reports", async () => {
    const { send, reports } = await startInbox();
    const anything = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.string({ unit: "binary" }));
    const some = (names) => fc.dictionary(fc.constantFrom(...names.split(" ")), anything, { maxKeys: 2 });
    const item = fc
      .tuple(
        some("id source time subject environment instance traceparent constructor"),
        some("name message cause phase fault details errors suppressed possibleCause"),
      )
      .map(([attributes, data]) => report("x", { ...attributes, data }));
    const { accepted, duplicates, rejected } = await send(fc.sample(item, { seed: 9, numRuns: 600 }));
    const stored = await reports("limit=1000");
    expect([accepted + duplicates + rejected.length, stored.length]).toEqual([600, accepted]);
    expect(Math.min(accepted, rejected.length)).toBeGreaterThan(50);
    expect(stored.filter((one) => !reportSchema.safeParse(one).success)).toEqual([]);
  });

  test("masks its own token when a report holds it only encoded", async () => {
    const { send, call } = await startInbox({ tokens: { send: ["sender-key"], read: ["reader-key"] } });
    await send(report(`sent ${btoa("reader-key")}`), "", { authorization: "Bearer sender-key" });
    const stored = await call("/v1/reports", { headers: { authorization: "Bearer reader-key" } });
    expect(JSON.stringify(stored)).toContain("sent ***");
  });

  test("masks secrets again, its own tokens among them", async () => {
    const { send, call } = await startInbox({ tokens: { send: ["sender-key"], read: ["reader-key"] } });
    const leaky = report("postgres://app:hunter22@db/x with sender-key", {
      subject: "API_TOKEN=hunter22",
      password: "hunter22",
      data: { details: { password: "hunter22" } },
    });
    await send(leaky, "", { authorization: "Bearer sender-key" });
    for (const path of ["/v1/reports", "/v1/causes"]) {
      const text = JSON.stringify(await call(path, { headers: { authorization: "Bearer reader-key" } }));
      expect(text).toContain("postgres://app:***@db/x with ***");
      expect(text).not.toContain("hunter22");
    }
    expect(
      await call("/v1/reports?q=hunter22", { headers: { authorization: "Bearer reader-key" } }),
    ).toMatchObject({ results: [] });
  });
});

test.each([
  ["/v1/reports?since=soon", 400, "since: give a time"],
  ["/v1/reports?sorce=api", 400, "sorce"],
  ["/v1/reports?limit=5000", 400, "limit: "],
  ["/v1/reports?q=%00", 400, "q: "],
  ["/v1/causes?cursor=1_2", 400, "cursor: "],
  ["/v1/causes?status=closed", 400, "status: "],
  ["/v1/causes/1:abc", 404, "no cause has"],
  ["/v1/causes/%00", 404, "not a fingerprint"],
])("GET %s says what is wrong", async (path, http, detail) => {
  expect(await empty.call(path)).toMatchObject({
    http,
    detail: expect.stringContaining(detail),
  });
});

test("a report is found by its trace id, and by the `instance` of a service's problem details", async () => {
  const { send, reports } = await startInbox();
  const traceId = "4bf92f3577b34da6a3ce929d0e0e4736";
  const sent = report("down", { traceparent: `00-${traceId}-00f067aa0ba902b7-01` });
  await send([sent, report("down")]);
  for (const q of [traceId, `urn:uuid:${sent.id}`])
    expect(await reports(`q=${q}`)).toMatchObject([{ id: sent.id }]);
});

test("a page of large reports ends early, and the next goes on", async () => {
  const { send, call } = await startInbox();
  for (let n = 0; n < 3; n++) await send(Array.from({ length: 60 }, () => report("x".repeat(60_000))));
  const first = await call("/v1/reports?limit=1000");
  const second = await call(`/v1/reports?limit=1000&cursor=${first.next}`);
  expect([first.results.length, second.results.length, second.next]).toEqual([150, 30, null]);
});

test("a search that meets more names than it may hold says so, and spares short lists", () => {
  const counter = new ShareCounter(150);
  const facet = { fingerprint: "wide", environment: "", phase: "", fault: "", count: 1 };
  for (let n = 0; n < 500; n++) counter.add("wide", { ...facet, source: n % 2 ? "common" : `app-${n}` });
  counter.add("narrow", { ...facet, source: "late" });
  expect([...counter.overflowed]).toEqual(["wide"]);
  expect(counter.rankings("wide", 1).source).toEqual({
    shares: [{ name: "common", count: 250 }],
    total: 150,
  });
  expect(counter.rankings("narrow", 1).source.total).toBe(1);
});

test("a cause that was resolved by mistake can be reopened", async () => {
  const { send, causes, resolve, call } = await startInbox();
  await send(report("down"));
  const [{ fingerprint }] = await causes();
  await resolve(fingerprint);
  expect(await call(`/v1/causes/${fingerprint}/reopen`, { method: "POST" })).toMatchObject({
    status: "open",
    reopenedAt: null,
  });
});

describe("access", () => {
  const routes = [
    "POST /v1/reports",
    "GET /v1/reports",
    "GET /v1/causes",
    "GET /v1/filters",
    "GET /v1/causes/1:a",
    "POST /v1/causes/1:a/resolve",
    "POST /v1/causes/1:a/reopen",
  ];
  async function statuses(app, { token, ...request }) {
    const headers = { ...request.headers, ...(token && { authorization: `Bearer ${token}` }) };
    const answers = routes
      .map((route) => route.split(" "))
      .map(([method, url]) => app.inject({ method, url, body: { message: "x" }, ...request, headers }));
    return (await Promise.all(answers)).map(({ statusCode }) => statusCode);
  }
  const allowed = [200, 200, 200, 200, 404, 404, 404];

  test("sending and reading take different tokens, and there may be several of each", async () => {
    const { app } = await startInbox({
      tokens: { send: ["old-sender", "new-sender"], read: ["the-reader"] },
    });
    expect(await statuses(app, {})).toEqual(Array(7).fill(401));
    expect(await statuses(app, { token: "a-stranger" })).toEqual(Array(7).fill(401));
    expect(await statuses(app, { token: "new-sender" })).toEqual([200, ...Array(6).fill(403)]);
    expect(await statuses(app, { token: "the-reader" })).toEqual([403, ...allowed.slice(1)]);
    for (const url of ["/", "/healthz", "/readyz", "/metrics"])
      expect((await app.inject(url)).statusCode).toBe(200);
  });

  // `inject` makes these up within the process; nothing is sent anywhere.
  test.each([
    { remoteAddress: "192.0.2.1" },
    { headers: { host: "example.com" } },
    { headers: { origin: "http://example.com" } },
  ])("without tokens, %j is refused unless the app says otherwise", async (request) => {
    expect(await statuses(empty.app, request)).toEqual(Array(7).fill(403));
    expect(await statuses((await startInbox({ tokens: "none" })).app, request)).toEqual(allowed);
  });

  test.each([
    { remoteAddress: "::ffff:127.0.0.1", headers: { host: "127.0.0.1:7400" } },
    { remoteAddress: "::1", headers: { host: "[::1]:7400" } },
    { headers: { host: "inbox.localhost:7400" } },
  ])("without tokens, %j is this machine", async (request) => {
    expect((await empty.app.inject({ url: "/v1/causes", ...request })).statusCode).toBe(200);
  });

  test.each([
    [{ tokens: { send: ["same-token"], read: ["same-token"] } }, "must differ"],
    [{ tokens: { send: ["sender-key"], read: [] } }, "no read token"],
    [{ tokens: { send: [""], read: ["reader-key"] } }, "8 or more"],
    [{ tokens: { send: [undefined], read: ["reader-key"] } }, "8 or more"],
    [{ tokens: "a-single-token" }, "no send token"],
    [{ webhook: "localhost/hook" }, "must be an http"],
    [{ retentionMs: 0 }, "longer than 0"],
    [{ rules: [{ name: "Broken", match: "(" }] }, "rules.0.match: is not a regular expression"],
    [{ rules: [{ match: /seats/ }] }, "rules.0.name"],
    [{ rules: "rules.yaml" }, "must be a list"],
  ])("%j is refused at the start", async (options, message) => {
    await expect(startInbox(options)).rejects.toThrow(message);
  });
});

test("the CommonJS build serves the same page, under a prefix", async () => {
  const required = await startInbox(
    { prefix: "/failures" },
    createRequire(import.meta.url)("@failform/inbox").inbox,
  );
  const page = await fetch(`${required.url}?q=disk`);
  expect(page.url).toBe(`${required.url}/?q=disk`);
  expect(page.headers.get("content-security-policy")).toContain("default-src 'none'");
  const files = [...(await page.text()).matchAll(/(?:src|href)="(.+?)"/g)].map(([, name]) => name);
  expect(files).toEqual(["icon.svg", "page.css", "page.js"]);
  for (const name of files) {
    const [ours, theirs] = await Promise.all([required, empty].map(({ url }) => fetch(`${url}/${name}`)));
    expect([ours.status, await ours.text()]).toEqual([200, await theirs.text()]);
  }
  expect(await required.send(report("down"))).toMatchObject({ accepted: 1 });
});

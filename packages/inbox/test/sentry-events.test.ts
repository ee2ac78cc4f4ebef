// What Sentry's events become.
import { fileURLToPath } from "node:url";
import { rootCause } from "@failform/error-envelope";
import { reportSchema } from "@failform/error-envelope/schema";
import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { chainOf, startSentryInbox } from "./sentry.js";

const thrown = (value, mechanism, more) => ({ type: "Error", value, mechanism, ...more });
const messagesOf = (levels) => levels?.map(({ message }) => message);

test("Node.js's own SDK is understood, and what it says of the user is not kept", async () => {
  const { dsn, reports, metrics } = await startSentryInbox();
  const service = fileURLToPath(new URL("services/sentry-node.mjs", import.meta.url));
  const { exitCode } = await execa("node", [service], {
    env: { SENTRY_DSN: dsn("cart"), PRIVATE: "ada-4711" },
    reject: false,
  });
  expect(exitCode).toBe(1);
  const all = await reports();
  expect(all).toHaveLength(4);
  expect(JSON.stringify(all)).not.toContain("ada-4711");
  const about = (words) => all.find(({ data }) => data.message.includes(words));

  const chained = about("cannot load");
  expect(chained).toMatchObject({
    source: "cart",
    release: "cart@1.2.3",
    environment: "staging",
    instance: "web-1",
  });
  expect(chained.traceparent).toMatch(/^00-[\da-f]{32}-[\da-f]{16}-00$/);
  expect(chained.data.stack).toMatch(/^ {4}at loadCart \(\/.*sentry-node.mjs:\d+:\d+\)\n/);
  expect(chained.data.excerpt).toContain("throw new Error");
  expect(rootCause(chained.data)).toMatchObject({ code: "ECONNREFUSED", culprit: "db:5432" });
  const { errors } = about("no mirror").data;
  expect(errors.map(chainOf)).toEqual([["Error: first", "RangeError: below"], ["Error: second"]]);
  expect(about("queue is slow").data).toMatchObject({ name: "LoggedError", details: { level: "warning" } });
  expect(about("the end")).toMatchObject({ crashed: true, data: { phase: "uncaught" } });
  expect(await metrics()).toMatch(/skipped_total{protocol="sentry",kind="transaction"} 1/);
});

describe("exceptions", () => {
  test("come oldest first, in each of their shapes", async () => {
    const { reportOf } = await startSentryInbox();
    const values = [
      { type: "gaierror", module: "socket", value: "a" },
      { type: "KeyError", module: "builtins" },
      { value: 7 },
    ];
    const chain = ["LoggedError: 7", "KeyError: KeyError", "socket.gaierror: a"];
    for (const fields of [
      { exception: { values } },
      { exception: values },
      { exception: null, "sentry.interfaces.Exception": { values } },
    ])
      expect(chainOf((await reportOf(fields)).data)).toEqual(chain);
    const alone = await reportOf({
      exception: thrown("b"),
      stacktrace: { frames: [{ filename: "a.js", lineno: 3 }] },
    });
    expect(alone.data).toMatchObject({ message: "b", stack: "    at a.js:3" });
  });

  test("make a tree of causes, members and suppressed ones, whatever their order", async () => {
    const { reportOf } = await startSentryInbox();
    const values = [
      thrown("top", { exception_id: 0 }),
      thrown("closing", { exception_id: 1, parent_id: 0, type: "suppressed" }),
      thrown("group", { exception_id: 2, parent_id: 0, source: "InnerException", is_exception_group: true }),
      thrown("tenth", { exception_id: 3, parent_id: 2, source: "InnerExceptions[10]" }),
      thrown("second", { exception_id: 4, parent_id: 2, source: "InnerExceptions[2]" }),
    ];
    for (const exception of [values, values.toReversed()]) {
      const { data } = await reportOf({ exception });
      expect([data.message, messagesOf(data.suppressed), data.cause.message]).toEqual([
        "top",
        ["closing"],
        "group",
      ]);
      expect([data.cause.cause, messagesOf(data.cause.errors)]).toEqual([null, ["second", "tenth"]]);
    }
  });

  test("whose ids make no tree are a chain, with none lost", async () => {
    const { reportOf } = await startSentryInbox();
    const exception = [
      thrown("a", { exception_id: 2, parent_id: 1 }),
      thrown("b", { exception_id: 1, parent_id: 2 }),
      thrown("c", { exception_id: 0 }),
    ];
    expect(chainOf((await reportOf({ exception })).data)).toEqual(["Error: c", "Error: b", "Error: a"]);
  });

  test("keep both ends of a very long chain", async () => {
    const { reportOf } = await startSentryInbox();
    const { data } = await reportOf({
      exception: Array.from({ length: 20_000 }, (_, n) => thrown(`level ${n}`)),
    });
    expect([data.message, rootCause(data).message, data.omitted.cause]).toEqual([
      "level 19999",
      "level 0",
      19_968,
    ]);
  });
});

test.for([
  [
    "python",
    'via File "/lib/db.x", line 9, in query\n    File "/app/cart.x", line 4, in total\n    File "/app/main.x", line 1, in run',
  ],
  ["java", "via db.query(/lib/db.x:9)\n    at cart.total(/app/cart.x:4)\n    at main.run(/app/main.x:1)"],
  ["node", "via query (/lib/db.x:9)\n    at total (/app/cart.x:4)\n    at run (/app/main.x:1)"],
])(
  "a mistake in %s is grouped by the innermost frame that the SDK calls the app's own",
  async ([platform, stack]) => {
    const { reportOf, causes } = await startSentryInbox();
    const frames = [
      { function: "run", module: "main", abs_path: "/app/main.x", lineno: 1, in_app: true },
      { function: "total", module: "cart", abs_path: "/app/cart.x", lineno: 4, in_app: true },
      { function: "query", module: "db", abs_path: "/lib/db.x", lineno: 9, in_app: false },
    ];
    const { data } = await reportOf({
      platform,
      exception: [{ type: "TypeError", value: "no", stacktrace: { frames } }],
    });
    expect(data.stack).toBe(`    ${stack}`);
    expect((await causes())[0].grouping.where).toEqual([expect.stringContaining("total")]);
  },
);

test("a message is read in each of its shapes, and stands above an exception unless it repeats it", async () => {
  const { reportOf } = await startSentryInbox();
  for (const fields of [
    { message: "plan 5 is 100% full" },
    { message: { formatted: "plan 5 is 100% full", message: "plan %s" } },
    { logentry: { message: "plan %d is 100%% %s", params: [5, "full"] } },
    { logentry: { message: "plan %(n)s is 100%% full", params: { n: 5 } } },
    { "sentry.interfaces.Message": { message: "plan {} is 100% {1}", params: [5, "full"] } },
  ])
    expect(chainOf((await reportOf({ exception: [], ...fields })).data)).toEqual([
      "LoggedError: plan 5 is 100% full",
    ]);
  expect(chainOf((await reportOf({ message: "cannot save" })).data)).toEqual([
    "LoggedError: cannot save",
    "Error: it broke",
  ]);
  expect(chainOf((await reportOf({ message: "Error: it broke" })).data)).toEqual(["Error: it broke"]);
});

test("a time is read in each of its shapes, and one that is none is that of arrival", async () => {
  const { reportOf } = await startSentryInbox();
  for (const timestamp of [
    1767225600.5,
    "1767225600.5",
    "2026-01-01T00:00:00.500000",
    "2026-01-01T02:00:00.5+02:00",
  ])
    expect((await reportOf({ timestamp })).time).toBe("2026-01-01T00:00:00.500Z");
  for (const timestamp of ["soon", 1e300, "0001-01-01T00:00:00Z", {}]) {
    const { time, received } = await reportOf({ timestamp });
    expect(time).toBe(received);
  }
});

test("the source is the DSN's folder or project, a tag, the release's package, or the project's number", async () => {
  const { reportOf } = await startSentryInbox();
  const [tags, release] = [[["service", "tagged"]], "@shop/cart@1.0"];
  const reports = [
    await reportOf({ tags, release }, "/billing/api/7/store/"),
    await reportOf({ tags, release }, "/api/billing/store/"),
    await reportOf({ tags, release }, "/api/7/store/"),
    await reportOf({ release }, "/api/7/store/"),
    await reportOf({ release: "4f8a73f" }, "/api/7/store/"),
  ];
  expect(reports.map(({ source }) => source)).toEqual([
    "billing",
    "billing",
    "tagged",
    "@shop/cart",
    "sentry-7",
  ]);
});

test("the sender's fingerprint groups, and {{ default }} stands for the usual cause", async () => {
  const { reportOf } = await startSentryInbox();
  const causeOf = async (fingerprint, value, more) =>
    (await reportOf({ fingerprint, exception: [thrown(value)], ...more })).fingerprint;
  const [refused, cut] = [
    "connect ECONNREFUSED db:5432",
    "read tcp 10.0.0.1:40000->db:5432: read: connection reset by peer",
  ];
  expect(await causeOf(["gateway", 2], "one thing")).toBe(await causeOf(["gateway", "2"], "quite another"));
  expect(await causeOf(["gateway", 2], "one thing")).not.toBe(await causeOf(["gateway", 3], "one thing"));
  expect(await causeOf(["{{default}}"], refused)).toBe(await causeOf([], cut));
  expect(await causeOf(["{{ default }}", "eu"], refused)).toBe(await causeOf(["{{ default }}", "eu"], cut));
  expect(await causeOf(["{{ default }}", "eu"], refused)).not.toBe(
    await causeOf(["{{ default }}", "us"], refused),
  );
  expect(await causeOf(["{{ default }}", "eu"], refused)).not.toBe(
    await causeOf(["{{ default }}", "eu"], "one thing"),
  );
  const byRoute = (transaction, value) => causeOf(["{{ transaction }}"], value, { transaction });
  expect(await byRoute("/a", "one thing")).toBe(await byRoute("/a", "quite another"));
  expect(await byRoute("/a", "one thing")).not.toBe(await byRoute("/b", "one thing"));
  expect(await causeOf(["{{ package }}"], "one thing")).not.toBe(
    await causeOf(["{{ package }}"], "quite another"),
  );
});

test("a transaction that is the request's own path loses what is personal, and makes no cause of each user", async () => {
  const { reportOf } = await startSentryInbox();
  const frames = [{ function: "Server.?", filename: "/app/app.js", lineno: 3, in_app: true }];
  const failAt = (path, more) =>
    reportOf({
      exception: [{ type: "TypeError", value: "x is undefined", stacktrace: { frames } }],
      transaction: `GET ${path}`,
      request: { method: "GET", url: `http://shop${path}?q=1` },
      ...more,
    });
  const [alice, erin] = [
    await failAt("/users/alice"),
    await failAt("/users/erin@example.com/Zk3q9XvB2mLp7RtY"),
  ];
  expect([alice.subject, erin.subject, erin.fingerprint]).toEqual([
    "GET /users/alice",
    "GET /users/*/*",
    alice.fingerprint,
  ]);
  expect(JSON.stringify(erin)).not.toMatch(/erin|Zk3q/);
  expect((await failAt("/carts/alice")).fingerprint).not.toBe(alice.fingerprint);
  expect((await failAt("/users/alice", { transaction: "GET /users/:name" })).data.details.route).toBe(
    "GET /users/:name",
  );
});

test("Go's missing file is the cause that it is in a log", async () => {
  const { reportOf, send, reports } = await startSentryInbox();
  const [errno, opening] = [
    "no such file or directory",
    "open /etc/shop/config.yaml: no such file or directory",
  ];
  const exception = Object.entries({
    "syscall.Errno": errno,
    "*fs.PathError": opening,
    "*fmt.wrapError": `load: ${opening}`,
  });
  const { fingerprint } = await reportOf({ exception: exception.map(([type, value]) => ({ type, value })) });
  await send({ message: opening }, "?source=script");
  expect(await reports("source=script")).toMatchObject([{ fingerprint }]);
});

test("ids that are no numbers cost an event nothing", async () => {
  const { reportOf } = await startSentryInbox();
  const mechanism = { exception_id: { toString: 1 }, parent_id: 0, source: "__cause__" };
  expect(chainOf((await reportOf({ exception: [thrown("a", mechanism), thrown("b")] })).data)).toEqual([
    "Error: b",
    "Error: a",
  ]);
});

test("nothing of the request, the user or the variables is stored, and secrets are masked", async () => {
  const { reportOf } = await startSentryInbox();
  const secret = "ada-4711";
  const frame = {
    filename: `https://shop.example/cart?user=${secret}`,
    vars: { secret },
    pre_context: [secret],
    in_app: true,
  };
  const report = await reportOf({
    exception: [
      thrown(
        "cannot reach postgres://app:hunter2@db/shop",
        { data: { secret } },
        { stacktrace: { frames: [frame] } },
      ),
    ],
    logentry: { message: "failed for %s", params: [{ secret }] },
    request: {
      method: "POST",
      url: `/?${secret}`,
      data: secret,
      cookies: secret,
      headers: { secret },
      env: { secret },
    },
    ...Object.fromEntries(["user", "extra", "tags", "modules"].map((name) => [name, { email: secret }])),
    contexts: { device: { name: secret }, trace: { data: { secret } } },
    breadcrumbs: [{ message: secret }],
  });
  expect(report.data.phase).toBe("request");
  expect(JSON.stringify(report)).not.toMatch(/ada-4711|hunter2/);
});

test("an event is stored as a valid report or named as rejected, whatever its fields hold", async () => {
  const { post, reports } = await startSentryInbox();
  const loose = (fields) =>
    fc.record(
      Object.fromEntries(
        Object.entries(fields).map(([name, usual]) => [
          name,
          fc.oneof(usual, usual, usual, fc.jsonValue({ maxDepth: 1 }), fc.constant({ toString: 1 })),
        ]),
      ),
      { requiredKeys: [] },
    );
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("%s {0} %(a)s", "{{ default }}", "python", "errors[1]", "__cause__"),
  );
  const texts = (...names) => Object.fromEntries(names.map((name) => [name, text]));
  const frames = fc.array(
    loose({
      ...texts("function", "module", "abs_path", "context_line"),
      lineno: fc.integer(),
      in_app: fc.boolean(),
    }),
    { maxLength: 3 },
  );
  const mechanism = loose({
    exception_id: fc.nat(3),
    parent_id: fc.nat(3),
    source: text,
    is_exception_group: fc.boolean(),
  });
  const events = loose({
    ...texts(
      "event_id",
      "message",
      "platform",
      "release",
      "environment",
      "server_name",
      "transaction",
      "timestamp",
      "level",
    ),
    exception: fc.array(
      loose({ ...texts("type", "value", "module"), mechanism, stacktrace: loose({ frames }) }),
      { maxLength: 4 },
    ),
    logentry: loose({ message: text, params: fc.array(text) }),
    fingerprint: fc.array(text),
    tags: loose(texts("service", "source")),
    contexts: loose({ trace: loose(texts("trace_id", "span_id")) }),
  });
  const property = fc.asyncProperty(events, async (fields) => {
    const { http, detail } = await post(JSON.stringify(fields), {}, "/api/1/store/");
    if (http !== 200) expect([http, detail]).toEqual([400, expect.stringContaining("neither")]);
  });
  await fc.assert(property, { seed: 18, numRuns: 400 });
  const stored = await reports("limit=1000");
  expect(stored.length).toBeGreaterThan(200);
  for (const report of stored) reportSchema.parse(report);
});

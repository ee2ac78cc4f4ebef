// Recoveries and changes, on both databases.
import { randomUUID } from "node:crypto";
import { eventually, startReceiver } from "@failform/test-support/receiver";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { loadVersion, runSql } from "./old-database.js";
import { change, expectTrueTotals, recovery, report, startInbox, startOpenInbox } from "./start.js";

// Minute 100 is still to come, as a clock that is ahead would have it.
const START = Date.now() - 3_600_000;
const at = (minute) => new Date(START + minute * 60_000).toISOString();
const failed = (subject, minute, rest) => report("down", { subject, time: at(minute), ...rest });
const well = (subject, minute, rest) => recovery(subject, { time: at(minute), ...rest });
const subjectsOf = (list) => list.map(({ subject }) => subject);

export function testRecovering(newDatabase) {
  async function start(options) {
    const database = options?.database ?? (await newDatabase());
    const started = await startInbox({ database, ...options });
    /** Sends these in one request, and gives the cause that was seen last. */
    async function after(...items) {
      if (items.length > 0) expect(await started.send(items)).toMatchObject({ http: 200, rejected: [] });
      const [{ fingerprint }] = await started.causes();
      return started.call(`/v1/causes/${fingerprint}`);
    }
    const statusAfter = async (...items) => (await after(...items)).status;
    const statuses = async () =>
      Object.fromEntries((await started.causes()).map(({ message, status }) => [message, status]));
    return { ...started, database, after, statusAfter, statuses };
  }

  /** Makes all that has arrived so far older than the retention time, and waits for it to go. */
  async function expire({ database }, where = "1 = 1") {
    const tables = ["inbox_reports", "inbox_events", "inbox_hits"];
    const age = (table) => `update ${table} set received = received - 86400000 where ${where};`;
    await runSql(database, tables.map(age).join(""));
    const { app } = await startInbox({ database, retentionMs: 43_200_000 });
    const left = `select id from inbox_reports where ${where} union all select id from inbox_events where ${where}`;
    await eventually(async () => expect(await runSql(database, left)).toEqual([]));
    await app.close();
  }

  test("a cause resolves when all that it hit has recovered, and a later failure reopens it", async () => {
    const hook = await startReceiver();
    const started = await start({ webhook: hook.url });
    const { after, statusAfter, reports } = started;
    const prod = { environment: "prod" };
    expect(await after(failed("a", 1, prod), failed("b", 2, prod))).toMatchObject({ recovery: null });
    expect(await after(well("a", 3, prod))).toMatchObject({
      status: "open",
      resolvedBy: null,
      recovery: {
        failing: [
          { source: "billing", environment: "prod", subject: "b", failedAt: at(2), recoveredAt: null },
        ],
        recovered: [{ subject: "a", failedAt: at(1), recoveredAt: at(3) }],
        totals: { failing: 1, recovered: 1 },
        unnamed: false,
        silentSources: [],
      },
    });
    const others = [
      well("b", 4),
      well("b", 4, { ...prod, source: "shop" }),
      well("B", 4, prod),
      well("b", 1, prod),
    ];
    expect(await statusAfter(...others)).toBe("open");
    expect(await after(well("b", 5, prod))).toMatchObject({
      status: "resolved",
      resolvedBy: "recovery",
      resolvedAt: at(5),
      recovery: null,
      count: 2,
    });

    expect(await after(failed("b", 6, prod))).toMatchObject({
      status: "open",
      resolvedBy: null,
      recovery: { totals: { failing: 1, recovered: 0 } },
    });
    expect(await after(well("b", 6, prod))).toMatchObject({ status: "resolved", resolvedAt: at(6) });
    expect(await reports()).toHaveLength(3);
    await eventually(() =>
      expect(hook.taken().map(({ event }) => event)).toEqual([
        "cause.opened",
        "cause.resolved",
        "cause.reopened",
        "cause.resolved",
      ]),
    );
    await expectTrueTotals(started);
  });

  test("a repeated recovery does not end a later failure, whatever time it now gives", async () => {
    const { statusAfter, send } = await start();
    const undated = recovery("a");
    expect(await statusAfter(failed("a", 1), undated)).toBe("resolved");
    expect(await statusAfter(failed("a", 100))).toBe("open");
    expect(await send([undated, { ...undated, time: at(101) }])).toMatchObject({
      accepted: 0,
      duplicates: 2,
    });
    expect(await statusAfter(well("a", 2))).toBe("open");
  });

  test("a late failure reopens what was resolved without knowing of it, unless it is over too", async () => {
    const { statusAfter, after } = await start();
    expect(await statusAfter(well("a", 9), well("b", 8), failed("a", 5))).toBe("resolved");
    expect(await after(failed("b", 1))).toMatchObject({ status: "resolved", reopenedAt: null });
    expect(await statusAfter(failed("c", 2))).toBe("open");
    expect(await after(well("c", 3))).toMatchObject({ status: "resolved", resolvedAt: at(9) });
    expect(await statusAfter(failed("d", 2, { source: "shop" }))).toBe("open");
  });

  test("the order is kept where the time of arrival would hide it", async () => {
    const { statusAfter } = await start();
    const undated = () => report("down", { subject: "a", time: undefined });
    expect(await statusAfter(recovery("a"), undated())).toBe("open");
    expect(await statusAfter(undated(), recovery("a"))).toBe("resolved");
    // A clock that is ahead.
    expect(await statusAfter(failed("a", 101), well("a", 100))).toBe("open");
    expect(await statusAfter(well("a", 100.5))).toBe("open");
    expect(await statusAfter(well("a", 9000))).toBe("resolved");
    await new Promise((resolve) => setTimeout(resolve, 2));
    expect(await statusAfter(undated())).toBe("open");
  });

  test.each([
    ["no subject", { subject: undefined }, "open"],
    ["more failures than subjects", { count: 3, subjects: '["a", "b"]' }, "open"],
    ["a count alone", { count: 2 }, "open"],
    ["a subject for each failure", { count: 2, subjects: '["a", "b"]', lasttime: at(3) }, "resolved"],
    ["a last failure after the recoveries", { count: 2, subjects: '["a", "b"]', lasttime: at(6) }, "open"],
  ])("a report with %s, before and after its source's first recovery", async (_, attributes, status) => {
    const { send, statuses } = await start();
    const both = (message) => [
      report(message, { subject: "a", time: at(1) }),
      report(message, { subject: "a", time: at(2), ...attributes }),
    ];
    await send(both("before"));
    await send(well("a", 4));
    await send(both("after"));
    expect(await statuses()).toEqual({ before: "open", after: "open" });
    await send(well("b", 5));
    expect(await statuses()).toEqual({ before: status, after: status });
  });

  test("a source that never sends recoveries keeps it open, and costs no further row", async () => {
    const { after, database } = await start();
    expect(await after(failed("a", 1), failed("a", 1, { source: "shop" }), well("a", 2))).toMatchObject({
      status: "open",
      recovery: { totals: { failing: 0, recovered: 1 }, silentSources: ["shop"] },
    });
    expect(await runSql(database, "select source from inbox_hits")).toEqual([{ source: "billing" }]);
    expect(await after(well("a", 3, { source: "shop" }))).toMatchObject({ status: "resolved" });
  });

  test("what a person resolved is not waited for, and what they reopen stays open", async () => {
    const { after, statusAfter, resolve, call } = await start();
    const { fingerprint } = await after(
      failed("gone", 1),
      failed(undefined, 1),
      failed("x", 1, { source: "shop" }),
    );
    expect(await resolve(fingerprint)).toMatchObject({ status: "resolved", resolvedBy: null });
    expect(await statusAfter(failed("late", 2))).toBe("resolved");
    expect(await statusAfter(failed("a", 100))).toBe("open");
    expect(await after(well("a", 101))).toMatchObject({ status: "resolved", resolvedBy: "recovery" });
    await call(`/v1/causes/${fingerprint}/reopen`, { method: "POST" });
    expect(await statusAfter(well("a", 102))).toBe("open");
  });

  test("merged causes wait for each other, and take their own status back", async () => {
    const { send, causes, statuses, merge, unmerge, call } = await start();
    const hit = (message, subject, minute) => report(message, { subject, time: at(minute) });
    await send([hit("apples", "a", 1), hit("pears", "p", 2), hit("pears", "a", 2), hit("plums", "a", 3)]);
    const [plums, pears, apples] = (await causes()).map(({ fingerprint }) => fingerprint);
    await merge(pears, apples);
    await send(well("a", 4));
    expect(await statuses()).toEqual({ apples: "open", plums: "resolved" });
    const { recovery: progress } = await call(`/v1/causes/${pears}`);
    expect([subjectsOf(progress.failing), subjectsOf(progress.recovered)]).toEqual([["p"], ["a"]]);
    await unmerge(pears);
    expect(await statuses()).toEqual({ apples: "resolved", pears: "open", plums: "resolved" });

    expect(await merge(plums, apples)).toMatchObject({ resolvedBy: "recovery", resolvedAt: at(4) });
    expect(await merge(pears, apples)).toMatchObject({ status: "open" });
    await send(well("p", 5));
    expect(await statuses()).toEqual({ apples: "resolved" });
    await send(hit("plums", "late", 1));
    expect(await statuses()).toEqual({ apples: "open" });
  });

  test("any order, batching and repetition over two replicas ends the same", async () => {
    const one = await start();
    const replicas = one.database.startsWith("sqlite:")
      ? [one]
      : [one, await start({ database: one.database })];
    const step = fc.record({
      isFailure: fc.boolean(),
      subject: fc.constantFrom("a", "b"),
      minute: fc.integer({ min: 1, max: 4 }),
      requests: fc.array(fc.nat(3), { minLength: 1, maxLength: 2 }),
    });
    const property = fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 8 }), async (steps) => {
      const source = randomUUID();
      const requests = [[], [], [], []];
      for (const { isFailure, subject, minute, requests: places } of steps) {
        const item = isFailure
          ? failed(subject, minute, { source, data: { groupKey: source } })
          : well(subject, minute, { source });
        for (const place of places) requests[place].push(item);
      }
      for (const pair of [requests.slice(0, 2), requests.slice(2)])
        await Promise.all(pair.map((items, n) => replicas[n % replicas.length].send(items)));
      const failures = steps.filter(({ isFailure }) => isFailure);
      const isOver = failures.every(({ subject, minute }) =>
        steps.some((other) => !other.isFailure && other.subject === subject && other.minute >= minute),
      );
      const expected =
        failures.length > 0 ? [{ status: isOver ? "resolved" : "open", count: failures.length }] : [];
      expect(await one.causes(`source=${source}`)).toMatchObject(expected);
    });
    await fc.assert(property, { numRuns: 60, seed: 1 });
  });

  test("thousands of subjects resolve a cause only with the last of them", async () => {
    const { send, after } = await start();
    const names = (from) => Array.from({ length: 900 }, (_, n) => `web-${from + n}`);
    for (const from of [0, 900, 1800]) await send(names(from).map((name) => failed(name, 1)));
    for (const from of [1, 901, 1801]) await send(names(from).map((name) => well(name, 2)));
    const { recovery: progress } = await after();
    expect([subjectsOf(progress.failing), progress.recovered.length, progress.totals.recovered]).toEqual([
      ["web-0"],
      50,
      2699,
    ]);
    expect(await after(well("web-0", 2))).toMatchObject({ status: "resolved" });

    for (let from = 0; from < 5400; from += 900) await send(names(from).map((name) => failed(name, 3)));
    expect((await after()).recovery).toMatchObject({ partial: true, totals: { failing: 5000 } });
  });

  test.each([
    ["has sent a recovery", [well("other", 1)]],
    ["has not", []],
  ])("an expired failure is still waited for, if its source %s", async (_, earlier) => {
    const started = await start();
    const { send, statusAfter } = started;
    await send([...earlier, failed("old", 1), failed("new", 2)]);
    await expire(started, "subject = 'old'");
    expect(await statusAfter(well("new", 3))).toBe("open");
    await expire(started, `time = ${Date.parse(at(3))}`);
    expect(await statusAfter(well("old", 4))).toBe("resolved");

    await send(change("rolled out"));
    await expire(started);
    expect(await runSql(started.database, "select subject from inbox_hits")).toEqual([]);
  });

  test("expired subjects that never recover do not pile up, nor let their cause resolve", async () => {
    const started = await start();
    const { send, after, database } = started;
    for (const day of [0, 1, 2])
      await send(Array.from({ length: 700 }, (_, n) => failed(`order/${day}/${n}`, 1)));
    await send(failed("new", 2));
    await expire(started, "subject != 'new'");
    expect(await runSql(database, "select subject from inbox_hits")).toEqual([{ subject: "" }]);
    expect(await after(well("new", 3))).toMatchObject({ status: "open", recovery: { unnamed: true } });
  });

  test("reports that an earlier release stored are waited for, unless they were resolved", async () => {
    const database = await newDatabase();
    const old = await loadVersion(2, database);
    const { send, call, causes } = await startOpenInbox({ database });
    const over = ({ source, environment, subject }) => recovery(subject, { source, environment });
    const causeOf = ({ fingerprint }) => call(`/v1/causes/${fingerprint}`);
    const named = (subject) => old.reports.find((one) => one.subject === subject);
    const [list, total] = ["list", "total"].map((name) => [1, 2].map((n) => named(`job/bug-${name}-${n}`)));
    await send([over(list[0]), ...total.map(over)]);
    const statusOf = async (subject) => (await causes(`subject=${subject}`))[0].status;
    expect([await statusOf("job/bug-list-1"), await statusOf("job/bug-total-1")]).toEqual([
      "open",
      "resolved",
    ]);

    const order = named("job/order-7");
    const again = { ...order, id: "again", subject: "job/order-9", time: undefined };
    vi.setSystemTime(Date.now() + 1000);
    await send(again);
    expect(await causeOf(order)).toMatchObject({ status: "open" });
    await send(over(again));
    expect(await causeOf(order)).toMatchObject({ status: "resolved", resolvedBy: "recovery" });
  });

  test("changes are listed latest first, once each, and are no failures", async () => {
    const { send, call, causes, reports, url } = await start();
    const changes = [
      change("v1", { subject: "web", environment: "prod", time: at(1) }),
      change("v3", { subject: "api", environment: "prod", time: at(3) }),
      change("v2", { source: "shop", time: at(2), commit: "ffac537" }),
    ];
    expect(await send([...changes, changes[0], well("web", 4)])).toMatchObject({
      accepted: 4,
      duplicates: 1,
    });
    const list = async (query) =>
      (await call(`/v1/changes?${query}`)).results.map(({ data }) => data.message);
    expect(await list("")).toEqual(["v3", "v2", "v1"]);
    expect(await list("environment=prod")).toEqual(["v3", "v1"]);
    expect(await list("source=billing&subject=web&subject=db")).toEqual(["v1"]);
    expect(await list(`since=${at(2)}&until=${at(3)}`)).toEqual(["v2"]);
    const { results, next } = await call("/v1/changes?limit=2");
    expect(results[1]).toEqual({ ...changes[2], received: expect.any(String) });
    expect(await call(`/v1/changes?limit=2&cursor=${next}`)).toMatchObject({
      results: [changes[0]],
      next: null,
    });
    expect(await call("/v1/changes?phase=deploy")).toMatchObject({ http: 400 });

    expect([await causes(), await reports(), (await call("/v1/filters")).source]).toEqual([[], [], []]);
    const metrics = await (await fetch(`${url}/metrics`)).text();
    for (const line of [
      'reports_total{outcome="accepted"} 0',
      'events_total{outcome="accepted",kind="change"} 3',
      'events_total{outcome="duplicate",kind="change"} 1',
      'events_total{outcome="accepted",kind="recovery"} 1',
    ])
      expect(metrics).toContain(line);
  });
}

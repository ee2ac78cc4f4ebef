// The fixtures never change. Every later version must open them whole, on both databases.
import { fileURLToPath } from "node:url";
import { recognise } from "@failform/diagnose";
import { eventually, startReceiver } from "@failform/test-support/receiver";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadMany, loadVersion, runSql, stallUpgrade } from "./old-database.js";
import { expectTrueTotals, report, startInbox, startOpenInbox } from "./start.js";

const COPIES = 400;
const withoutCause = ({ fingerprint: _, ...stored }) => stored;

export function testUpgrading(newDatabase) {
  async function startVersion(version, options) {
    const database = await newDatabase();
    const old = await loadVersion(version, database);
    const oldReport = (id) => old.reports.find((one) => one.id === id);
    const started = await startOpenInbox({ database, ...options });
    /** What the link that version gave to a report's cause opens. */
    const follow = (id) => started.call(`/v1/causes/${oldReport(id).fingerprint}`);
    return { ...started, database, old, oldReport, follow };
  }

  async function startMany() {
    const database = await newDatabase();
    return { database, ...(await loadMany(database, COPIES)) };
  }

  /** All that there is to see of the causes, once the upgrade has ended. */
  async function outcomeOf(database) {
    const started = await startOpenInbox({ database });
    await expectTrueTotals(started);
    const causes = await started.causes();
    return Promise.all(
      causes.map(async ({ fingerprint }) => ({
        ...(await started.call(`/v1/causes/${fingerprint}`)),
        headers: undefined,
      })),
    );
  }

  test("a database that version 1 wrote opens whole", async () => {
    const hook = await startReceiver();
    const { causes, reports, send, call, old } = await startVersion(1, { webhook: hook.url });
    expect(await causes()).toMatchObject(old.causes);
    const sources = old.causes.flatMap((cause) => cause.sources.map(({ name }) => name));
    expect((await causes()).map(({ totals }) => totals.sources)).toEqual(
      old.causes.map((cause) => cause.sources.length),
    );
    const { source, totals } = await call("/v1/filters");
    expect([source.toSorted(), totals.source]).toEqual([[...new Set(sources)].sort(), new Set(sources).size]);
    expect(await reports()).toMatchObject(old.reports);
    expect(await reports("q=loader.1")).toHaveLength(1);
    await eventually(() =>
      expect(hook.taken()).toMatchObject([
        { event: "cause.opened", cause: { name: "KernelArgumentsMissing" } },
      ]),
    );
    const [latest] = old.reports;
    expect(await send([latest, { ...latest, id: "new" }])).toMatchObject({ accepted: 1, duplicates: 1 });
    await send({ ...latest, id: "folded", count: 40 });
    expect(await causes()).toHaveLength(old.causes.length);
    const { count } = old.causes.find(({ fingerprint }) => fingerprint === latest.fingerprint);
    for (const query of ["", "since=2000-01-01&"])
      expect(await causes(`${query}fingerprint=${latest.fingerprint}`)).toMatchObject([
        { count: count + 41 },
      ]);
  });

  test("a database that version 2 wrote keeps every report, link and status", async () => {
    const started = await startVersion(2);
    const { causes, reports, call, old, oldReport, follow } = started;
    const stored = await reports();
    expect(stored.map(withoutCause)).toEqual(old.reports.map(withoutCause));
    for (const { id, fingerprint } of stored) {
      const { status, resolvedAt } = old.causes.find(
        (cause) => cause.fingerprint === oldReport(id).fingerprint,
      );
      expect(await call(`/v1/causes/${fingerprint}`)).toMatchObject({ status, resolvedAt });
      const linked = await follow(id);
      expect(linked).toMatchObject({ http: 200, status, resolvedAt });
      expect(await causes(`fingerprint=${oldReport(id).fingerprint}`)).toMatchObject([
        { fingerprint: linked.fingerprint },
      ]);
    }
    expect(await follow("backup")).toMatchObject(old.causes.find(({ name }) => name === "BackupFailed"));
    await expectTrueTotals(started);
  });

  test("old causes that were one fault are joined, and one that held two is split", async () => {
    const { causes, reports, oldReport, follow } = await startVersion(2);
    const idsUnder = async (fingerprint) =>
      (await reports(`fingerprint=${fingerprint}`))
        .map(({ id }) => id)
        .sort()
        .join(" ");
    const groups = await Promise.all((await causes()).map(({ fingerprint }) => idsUnder(fingerprint)));
    expect(groups.sort()).toEqual([
      "backup",
      "bug-list-1 bug-list-2",
      "bug-total-1 bug-total-2",
      "db-go db-node db-psql",
      "dump",
      "order-7 order-8",
      "rotate",
      "user-1 user-2 user-3",
      "user-4",
    ]);
    expect(await idsUnder(oldReport("db-node").fingerprint)).toBe("db-go db-node db-psql");
    expect(await follow("db-psql")).toMatchObject({ count: 42, grouping: { where: ["localhost:5432"] } });
    expect(await follow("bug-list-1")).toMatchObject({
      subjects: ["job/bug-total-2", "job/bug-total-1"],
      firstSeen: oldReport("bug-total-1").time,
    });
  });

  test("a resolved cause stays apart from its open like, and each points to the other", async () => {
    const { follow, merge, oldReport } = await startVersion(2);
    const [resolved, open] = [await follow("user-4"), await follow("user-1")];
    expect(resolved).toMatchObject({
      grouping: null,
      related: [{ fingerprint: open.fingerprint, by: "upgrade" }],
    });
    expect(open.related).toMatchObject([{ fingerprint: resolved.fingerprint, status: "resolved" }]);
    expect(await merge(resolved.fingerprint, oldReport("user-1").fingerprint)).toMatchObject({ count: 4 });
  });

  test("it joins that one when its own failure happens again, which can be undone for good", async () => {
    const { send, follow, unmerge, oldReport } = await startVersion(2);
    const repeat = (id, time) => send({ ...report("", time && { time }), data: oldReport(id).data });
    await repeat("user-1");
    await repeat("user-4", oldReport("user-4").time);
    expect(await follow("user-4")).toMatchObject({ status: "resolved", count: 1 });

    await repeat("user-4");
    const { fingerprint } = await follow("user-1");
    expect(await follow("user-4")).toMatchObject({ fingerprint, status: "open", count: 7, related: [] });
    await unmerge(oldReport("user-4").fingerprint);
    await repeat("user-4");
    expect(await follow("user-4")).toMatchObject({ status: "resolved", count: 1 });
  });

  test.each([
    ["an old sender", (data) => data],
    ["a sender that has recognised it", (data) => recognise(data)],
  ])("a repeat from %s joins its old cause, and no call tells of a new one", async (_, prepare) => {
    const hook = await startReceiver();
    const { send, causes, call, old, follow } = await startVersion(2, {
      webhook: hook.url,
      quietMs: 7 * 86_400_000,
    });
    const before = await causes();
    await send(
      old.reports.map(({ data, environment }) => ({ ...report(""), environment, data: prepare(data) })),
    );
    const namesOf = (list) => list.map(({ fingerprint }) => fingerprint).sort();
    expect(namesOf((await causes()).flatMap((cause) => [cause, ...cause.merged]))).toEqual(namesOf(before));
    expect([await follow("backup"), await follow("order-7")]).toMatchObject([
      { count: 2 },
      { count: 4, status: "open" },
    ]);

    await send(report("the last"));
    await eventually(() => expect(hook.taken().at(-1)?.cause.message).toBe("the last"));
    const [pending, ...calls] = hook.taken().slice(0, -1);
    expect(pending).toMatchObject({ event: "cause.opened", report: { id: "user-1" } });
    expect(await call(`/v1/causes/${pending.cause.fingerprint}`)).toMatchObject({ http: 200, count: 8 });
    expect(calls.map(({ event }) => event)).toEqual(Array(3).fill("cause.reopened"));
    expect(namesOf(calls.map(({ cause }) => cause))).toEqual(
      namesOf(before.filter(({ status, grouping }) => status === "resolved" && grouping)),
    );
  });

  test("a team's rules apply to what is stored too", async () => {
    const rules = [{ name: "RecordIncomplete", match: "has no billing profile|nightly backup" }];
    const { follow } = await startVersion(2, { rules });
    expect(await follow("backup")).toMatchObject({ count: 4, grouping: { what: "RECORD_INCOMPLETE" } });
  });

  test("old names go with their cause's last report", async () => {
    const { database, old, follow, causes } = await startVersion(2);
    vi.setSystemTime(Date.parse(old.now) + 40 * 86_400_000);
    await startInbox({ database });
    await eventually(async () => expect(await causes()).toEqual([]));
    expect(await follow("user-1")).toMatchObject({ http: 404 });
    const left = "select cause from inbox_cause_aliases union all select name from inbox_mentions";
    expect(await runSql(database, left)).toEqual([]);
  });

  test("a replica of version 2 can store nothing once the upgrade has begun", async () => {
    const { database } = await startVersion(2);
    await expect(runSql(database, "update inbox_shares set count = count + 1")).rejects.toThrow(
      "inbox_shares",
    );
  });

  test("until the upgrade ends, requests are put off with its progress, and it outlasts an outage", async () => {
    const { database } = await startMany();
    const release = await stallUpgrade(database);
    const onOpen = vi.fn();
    const { send, call, causes, warnings } = await startInbox({ database, onOpen });
    await eventually(() => expect(warnings.join()).toContain("cannot regroup the stored reports"));
    for (const answer of [await send(report("early")), await call("/v1/causes"), await call("/healthz")]) {
      expect(answer).toMatchObject({
        http: 503,
        detail: expect.stringMatching(/regrouping.* [1-9]\d% done/),
      });
      expect(answer.headers.get("retry-after")).toBe("1");
    }
    expect((await call("/v1/reports")).progress).toBeGreaterThan(0.1);
    expect([(await call("/readyz")).http, onOpen.mock.calls]).toEqual([200, []]);

    await release();
    await eventually(() => expect(onOpen).toHaveBeenCalledOnce());
    expect(await causes()).toHaveLength(9);
  });

  test("an upgrade that is killed, or shared by two replicas, ends as an unbroken one does", async () => {
    const expected = await outcomeOf((await startMany()).database);
    expect(expected.reduce((sum, { count }) => sum + count, 0)).toBe(55 * COPIES);

    const { database, now } = await startMany();
    const release = await stallUpgrade(database);
    const done = async () => Number((await runSql(database, "select done from inbox_regrouping"))[0].done);
    // Each is killed somewhere in a later batch. The stall keeps a slow test from missing the end.
    for (const reports of [0, 1500, 3000]) {
      const replica = execa(
        process.execPath,
        [fileURLToPath(new URL("replica.mjs", import.meta.url)), database, now],
        {
          reject: false,
        },
      );
      onTestFinished(() => void replica.kill("SIGKILL"));
      await eventually(async () => expect(await done()).toBeGreaterThanOrEqual(reports));
      replica.kill("SIGKILL");
      await replica;
    }
    await release();
    expect(await outcomeOf(database)).toEqual(expected);

    const shared = (await startMany()).database;
    expect(await Promise.all([outcomeOf(shared), outcomeOf(shared)])).toEqual([expected, expected]);
  });
}

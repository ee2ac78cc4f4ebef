// The text index, on both databases. Its blocks are made small here, so that a few reports reach every part of it.
import { openDatabase } from "@failform/database";
import { eventually } from "@failform/test-support/receiver";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { planSearch } from "../src/query/plan.js";
import { updateIndex } from "../src/search/indexer.js";
import { migrations } from "../src/store/migrations.js";
import { removeExpired } from "../src/store/retention.js";
import { loadVersion, runSql } from "./old-database.js";
import { report, startInbox, startOpenInbox } from "./start.js";

const MINUTE_MS = 60_000;
const NEVER = new AbortController().signal;
const WORDS = [
  "Alpha",
  "alphabet",
  "ÉCLAIR",
  "ディスク",
  "満杯",
  "50%",
  "a_b",
  "axb",
  `it's`,
  '"q"',
  "x!y",
  "a\\b",
  "🔥🔥🔥",
];
const PARTS = [
  "lph",
  "éc",
  "ィス",
  "満",
  "%",
  "_",
  "'",
  '"',
  "!",
  "\\",
  "🔥",
  "a",
  "job/1",
  "b/2",
  "nonesuch",
];
const MESSAGES = ["disk trouble", "queue trouble", "cache gone"];
const LABELS = ["trouble", "disk", "Billing", "ÜBER", "prod", "failed"];

const leaveStatus = async () => {};
const optional = (...values) => fc.constantFrom(undefined, ...values);
const failure = fc.record({
  message: fc.constantFrom(...MESSAGES),
  words: fc.subarray(WORDS, { maxLength: 2 }),
  source: fc.constantFrom("billing", "Über"),
  environment: optional("prod"),
  subject: optional("job/1", "job/12", "Job/2"),
  count: optional(3),
  minutesLate: fc.constantFrom(0, 0, 0, 1, 90, 3000),
});
const search = fc.record({
  words: fc.array(fc.constantFrom(...WORDS, ...PARTS, ...LABELS, ...LABELS), { minLength: 1, maxLength: 2 }),
  also: optional(undefined, undefined, "source", "subject", "since"),
});
const round = fc.record({
  failures: fc.array(failure, { minLength: 1, maxLength: 12 }),
  // What all of a round have is common to their facets, until a later round lacks it.
  shared: fc.constantFrom("Alpha", "Alpha", "Alpha ディスク", "50%"),
  block: optional(1, 3, 8),
  keptRounds: optional(undefined, undefined, undefined, undefined, 0, 2, 4),
  merges: fc.constantFrom(false, false, false, true),
  searches: fc.array(search, { minLength: 5, maxLength: 5 }),
});

export function testIndexing(newDatabase) {
  async function start() {
    const database = await newDatabase();
    const served = await startInbox({ database, retentionMs: Infinity });
    return { ...served, database, store: await openStore(database) };
  }

  test("a search finds what reading every report does, through late reports, merges and expiry", {
    timeout: 300_000,
  }, async () => {
    const { send, call, causes, reports, merge, store, warnings } = await start();
    onTestFinished(() => vi.useRealTimers());
    let now = Date.now();
    const used = { totals: 0, leads: 0 };
    for (const { failures, shared, block, keptRounds, merges, searches } of fc.sample(round, {
      seed: 7,
      numRuns: 70,
    })) {
      now += MINUTE_MS;
      vi.setSystemTime(now);
      await send(
        failures.map(({ message, words, minutesLate, ...attributes }) =>
          report(message, {
            ...attributes,
            time: new Date(now - minutesLate * MINUTE_MS).toISOString(),
            data: { hint: [shared, ...words].join(" ") },
          }),
        ),
      );
      // As two replicas would.
      if (block) await Promise.all([updateIndex(store, NEVER, block), updateIndex(store, NEVER, block + 1)]);
      if (keptRounds !== undefined)
        await removeExpired(store, keptRounds * MINUTE_MS - 1, leaveStatus, NEVER);
      const [one, other] = await causes();
      if (merges && one?.merged.length > 0)
        await call(`/v1/causes/${one.merged[0].fingerprint}/unmerge`, { method: "POST" });
      else if (merges && other) await merge(one.fingerprint, other.fingerprint);

      const stored = await reports("limit=1000");
      for (const { words, also } of searches) {
        const since = new Date(now - 2 * MINUTE_MS).toISOString();
        const filter = {
          q: words.join(" "),
          ...(also && { [also]: { source: "Über", subject: "job/1", since }[also] }),
        };
        const query = new URLSearchParams({ ...filter, limit: "1000" });
        await expectSame(
          call,
          query,
          stored.filter((one) => matches(one, filter)),
        );
        const { whole, leads } = await planSearch(store, { q: filter.q });
        used.totals += Math.sign(whole.size);
        used.leads += Math.sign(leads?.length ?? 0);
      }
    }
    expect(Math.min(used.totals, used.leads)).toBeGreaterThan(30);
    expect(warnings).toEqual([]);
  });

  test("a word of all a cause's reports is counted from the totals, until one lacks it", async () => {
    const { send, causes, store } = await start();
    const hinted = (hint) => report("down", { data: { hint } });
    await send([hinted("restart it"), hinted("restart all"), report("other")]);
    await updateIndex(store, NEVER, 3);
    const [{ fingerprint }] = await causes("q=restart");
    const { whole, leads } = await planSearch(store, { q: "restart" });
    expect([[...whole.keys()], leads]).toEqual([[fingerprint], []]);
    expect(await planSearch(store, { q: "nonesuch" })).toEqual({ whole: new Map(), leads: [] });

    await send(hinted("wait"));
    expect(await causes("q=restart")).toMatchObject([{ count: 2 }]);
    await updateIndex(store, NEVER, 1);
    expect(await causes("q=restart")).toMatchObject([{ count: 2 }]);
    expect(await causes("q=wait")).toMatchObject([{ count: 1 }]);
  });

  test("indexing that was cut off in a block goes on, and adds nothing twice", async () => {
    const { send, call, store, database } = await start();
    await send(Array.from({ length: 600 }, (_, n) => report("down", { subject: `job/${n}/` })));
    await updateIndex(store, NEVER, 600);
    const entries = () => runSql(database, "select words from inbox_search_entries order by words");
    const before = await entries();
    // What a kill after the second of its three transactions leaves.
    await runSql(
      database,
      `update inbox_search_progress set indexed = 0; update inbox_search_common set last_seq = 500;
      delete from inbox_search_entries where last_seq > 500`,
    );
    expect(await call("/v1/reports?q=job/599/")).toMatchObject({ total: 1 });
    await updateIndex(store, NEVER, 600);
    expect(await entries()).toEqual(before);
    expect(await call("/v1/reports?q=job/599/")).toMatchObject({ total: 1 });
  });

  test("the words of expired reports leave the index", async () => {
    const { send, store, database } = await start();
    const indexed = async () => {
      const all = "select words from inbox_search_entries union all select words from inbox_search_common";
      return JSON.stringify(await runSql(database, all));
    };
    onTestFinished(() => vi.useRealTimers());
    vi.setSystemTime(Date.now() - 10 * MINUTE_MS);
    await send([report("down", { subject: "ada" }), report("down"), report("gone", { subject: "grace" })]);
    await updateIndex(store, NEVER, 3);
    vi.useRealTimers();
    await send(report("down", { subject: "edsger" }));
    await updateIndex(store, NEVER, 1);
    expect((await indexed()).match(/\\nada|grace|edsger/g)).toHaveLength(3);
    await removeExpired(store, MINUTE_MS, leaveStatus, NEVER);
    expect((await indexed()).match(/\\nada|grace|edsger/g)).toEqual(["edsger"]);
  });

  test("the reports of an earlier release are found by their source, environment and hint", async () => {
    const database = await newDatabase();
    await loadVersion(2, database);
    const hinted = `update inbox_reports set report = replace(report, '"data":{', '"data":{"hint":"Ask Ada",')`;
    await runSql(database, `${hinted} where seq = 1`);
    const { reports } = await startOpenInbox({ database });
    const all = await reports("limit=1000");
    const { source, environment } = all.find((one) => one.environment);
    await eventually(async () => expect(await reports("q=ask+ada")).toHaveLength(1));
    expect(await reports(`q=${source}+${environment}&limit=1000`)).toEqual(
      expect.arrayContaining(all.filter((one) => one.source === source && one.environment === environment)),
    );
  });
}

async function openStore(url) {
  const store = await openDatabase({ url, app: "inbox", migrations });
  onTestFinished(() => store.close());
  return store;
}

function matches({ id, source, environment, subject, time, data }, filter) {
  const { name, message, hint, cause } = data;
  const text = [id, source, environment, subject, name, message, hint, cause.name, cause.message].join(" ");
  return (
    filter.q.split(" ").every((word) => text.toLowerCase().includes(word.toLowerCase())) &&
    source === (filter.source ?? source) &&
    subject === (filter.subject ?? subject) &&
    time >= (filter.since ?? time)
  );
}

async function expectSame(call, query, expected) {
  const sum = (reports) => reports.reduce((total, { count = 1 }) => total + count, 0);
  const ids = (reports) => reports.map(({ id }) => id);
  const listed = await call(`/v1/reports?${query}`);
  expect(ids(listed.results), `${query}`).toEqual(ids(expected));
  query.set("limit", "1");
  expect(await call(`/v1/reports?${query}`), `${query}`).toMatchObject({
    total: sum(expected),
    partial: false,
  });

  query.set("limit", "1000");
  const { results, total } = await call(`/v1/causes?${query}`);
  const fingerprints = [...new Set(expected.map(({ fingerprint }) => fingerprint))];
  expect([results.map(({ fingerprint }) => fingerprint).sort(), total], `${query}`).toEqual([
    fingerprints.sort(),
    fingerprints.length,
  ]);
  for (const { fingerprint, count, sources, trend } of results) {
    const own = expected.filter((one) => one.fingerprint === fingerprint);
    const recent = own.filter(({ time }) => time >= trend.start);
    expect([count, sum(sources), trend.counts.reduce((all, step) => all + step)], `${query}`).toEqual([
      sum(own),
      sum(own),
      sum(recent),
    ]);
  }
}

// The inbox's lists and its text search at two sizes, what the index costs, and sending meanwhile.
import { setTimeout } from "node:timers/promises";
import { fill, isIndexed, startIndexed } from "./inbox-filled.mjs";
import { failedPull, report, startInbox, timed } from "./inbox-server.mjs";
import { figure, median, race } from "./measure.mjs";

const [SMALL, LARGE] = [100_000, 1_000_000];
const TWICE = { atMost: 2 };
const POSTED = 20_000;

const BYTES = {
  sqlite: (table) => `select sum(pgsize) as bytes from dbstat
    where name in (select name from sqlite_master where tbl_name like '${table}')`,
  postgres: (table) => `select sum(pg_total_relation_size(oid)) as bytes from pg_class
    where relkind = 'r' and relname like '${table}'`,
};

/** `newDatabase` gives one as `sqliteDatabase` does. */
export async function measureLists(newDatabase) {
  const small = await startFilled(await newDatabase("small"), SMALL);
  const large = await startFilled(await newDatabase("large"), LARGE);
  async function compare(what, load, target) {
    const rounds = target.atMost ? { rounds: 21, warmUp: 3 } : { rounds: 3 };
    const ms = await race({ small: () => load(small), large: () => load(large) }, rounds);
    figure(`${what}, 1,000,000 reports against 100,000`, ms.large / ms.small, {
      ...target,
      note: `${ms.large.toFixed(1)} and ${ms.small.toFixed(1)} ms`,
    });
  }

  for (const [what, query, target] of [
    ["causes page", "", TWICE],
    ["causes page by count", "sort=count", TWICE],
    ["causes page by the worst", "sort=worst", TWICE],
    ["causes page for one app", "source=release-api", TWICE],
    ["causes page for the last hour", "since=1h", {}],
  ]) {
    const load = ({ get }) => Promise.all([get(`/v1/causes?status=open&${query}`), get("/v1/filters")]);
    await compare(what, load, target);
  }
  await compare("reports page", ({ get }) => get("/v1/reports"), TWICE);

  for (const [what, q, matches] of [
    ["a word of one cause in 200", () => "registry-7.example", (size) => size / 200],
    ["a word that none has", () => "nonesuch", () => 0],
    ["one report's id", ({ sample }) => sample.id, () => 1],
    ["one report's subject", ({ sample }) => sample.subject, () => 1],
    ["a word that all have", () => "production", (size) => size],
    ["two words", () => "refused+release-api", (size) => size / 8],
    [
      "a part of a word that differs in each report of a cause",
      () => "api-8:8080/orders",
      (size) => size / 200,
    ],
    ["two letters that none has", () => "qz", () => 0],
  ]) {
    for (const list of ["causes", "reports"]) {
      const load = async (served) => {
        const { results, total } = await served.get(`/v1/${list}?q=${q(served)}`);
        if (list === "causes") return results;
        if (total !== matches(served.size)) throw new Error(`${total} reports match ${q(served)}`);
      };
      await compare(`search of the ${list} for ${what}`, load, TWICE);
    }
  }
  await measureIndexCost(large, await newDatabase("posted"));
  await measureSendingDuringSearch(large);
  await Promise.all([small.close(), large.close()]);
  await measureSendingDuringIndexing(await newDatabase("unindexed"));
}

async function startFilled(database, size) {
  await fill(database, size);
  const began = performance.now();
  const served = await startIndexed(database, size);
  const indexMs = performance.now() - began;
  // As autovacuum would have by now.
  if (database.dialect === "postgres") await database.run("vacuum analyze");
  // No other subject begins with this one.
  const [sample] = await database.rows(
    `select id, subject from inbox_reports where seq = ${size / 2 + 1235}`,
  );
  return { ...served, database, size, indexMs, sample };
}

async function measureIndexCost({ database, indexMs }, empty) {
  const served = await startInbox("posted", { database: empty.url });
  const bodies = Array.from({ length: POSTED / 500 }, (_, batch) =>
    JSON.stringify(Array.from({ length: 500 }, (_, n) => report(failedPull(n % 200, batch * 500 + n), n))),
  );
  const postMs = await timed(async () => {
    for (const body of bodies) await served.post(body);
  });
  await served.close();
  figure("time to index, over posting", indexMs / LARGE / (postMs / POSTED), {
    note: `${(indexMs / 1000).toFixed(0)} s for 1,000,000`,
  });
  const bytesOf = async (table) => Number((await database.rows(BYTES[database.dialect](table)))[0].bytes);
  const [index, reports] = [await bytesOf("inbox_search%"), await bytesOf("inbox_reports")];
  figure("disk of the index, over the reports'", index / reports, { note: `${(index / 1e6).toFixed(0)} MB` });
}

/** A word that is too short for the index, and that no report has, makes either list read them all. */
async function measureSendingDuringSearch(served) {
  for (const list of ["causes", "reports"]) {
    let searchMs;
    let slowestMs = 0;
    const search = timed(() => served.get(`/v1/${list}?q=qz`)).then((ms) => {
      searchMs = ms;
    });
    while (searchMs === undefined) {
      const body = JSON.stringify(report(failedPull(0, 0), 0));
      slowestMs = Math.max(slowestMs, await timed(() => served.post(body)));
    }
    await search;
    figure(`a sender's longest wait during a search of the ${list}, over the search`, slowestMs / searchMs, {
      atMost: 0.2,
      note: `${slowestMs.toFixed(0)} and ${searchMs.toFixed(0)} ms`,
    });
  }
}

async function measureSendingDuringIndexing(database) {
  await fill(database, SMALL);
  const served = await startInbox("unindexed", { database: database.url });
  const waits = [];
  while (!(await isIndexed(database, SMALL))) {
    for (let n = 0; n < 20; n++) {
      waits.push(await timed(() => served.post(JSON.stringify(report(failedPull(0, n), n)))));
      await setTimeout(50);
    }
  }
  await served.close();
  figure("a sender's longest wait while stored reports are indexed", Math.max(...waits), {
    unit: " ms",
    note: `${median(waits).toFixed(0)} ms in the middle`,
  });
}

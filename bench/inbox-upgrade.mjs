// Regrouping a million reports that version 2 of the database holds, beside taking the same reports in.
import { readFileSync } from "node:fs";
import { bug, failedPull, missingProfile, refusedCall, report, startInbox, timed } from "./inbox-server.mjs";
import { figure } from "./measure.mjs";

const REPORTS = 1_000_000;
const POSTED = 50_000;
const BATCH = 500;
const KINDS = [failedPull, refusedCall, missingProfile, bug];
// Of each kind, in today's grouping.
const CAUSES = 50;
const WEEK_MS = 7 * 86_400_000;
// Stands for a report's number, which SQL fills in.
const MARK = 987_654_321;
const FACET = "fingerprint, source, environment, phase, fault";

const reportOf = (n, number) =>
  report(KINDS[n % KINDS.length](Math.floor(n / KINDS.length) % CAUSES, number), n);

/** `newDatabase` resolves to the `url` of an empty one, and a way to `run` SQL in it. */
export async function measureUpgrade(dialect, newDatabase) {
  const ingestMs = await timeIngest((await newDatabase()).url);
  const { url, run } = await newDatabase();
  await run(
    readFileSync(new URL(`../packages/inbox/test/fixtures/v2.${dialect}.sql`, import.meta.url), "utf8"),
  );
  await run(fillingSql(Date.now()));
  await run(dialect === "sqlite" ? "pragma journal_mode = wal" : "vacuum analyze");

  let starting;
  const ms = await timed(
    () =>
      new Promise((onOpen, reject) => {
        starting = startInbox("upgrade", { database: url, onOpen });
        starting.catch(reject);
      }),
  );
  const served = await starting;
  const { results } = await served.get("/v1/causes?limit=1000");
  await served.close();
  const counted = results.reduce((sum, { count }) => sum + count, 0);
  if (counted !== REPORTS || results.length !== KINDS.length * CAUSES)
    throw new Error(`the inbox counts ${counted} reports in ${results.length} causes`);
  figure(`upgrading 1,000,000 reports on ${dialect}, over taking as many in`, ms / ingestMs, {
    atMost: 2,
    note: `${Math.round(ms / 1000)} and ${Math.round(ingestMs / 1000)} s`,
  });
}

/** Scaled up from a part of them. */
async function timeIngest(database) {
  const served = await startInbox("ingest", { database });
  let ms = 0;
  for (let first = 0; first < POSTED; first += BATCH) {
    const body = JSON.stringify(Array.from({ length: BATCH }, (_, n) => reportOf(first + n, first + n)));
    ms += await timed(() => served.post(body));
  }
  await served.close();
  return (ms * REPORTS) / POSTED;
}

/**
 * A week of reports, no two alike. As under fingerprint version 1, the pulls of one registry are one cause, all the
 * mistakes in code are one, and each of the other half of the reports is a cause of its own.
 */
function fillingSql(now) {
  const templates = Array.from({ length: KINDS.length * CAUSES }, (_, n) => {
    const sent = reportOf(n, MARK);
    const old = { failedPull: `1:pull${n}`, bug: "1:bug" }[KINDS[n % KINDS.length].name] ?? `1:${MARK}`;
    return `(${n}, '${old}', '${sent.source}', '${JSON.stringify(sent).replaceAll("'", "''")}')`;
  });
  const tables = "reports causes notices facet_totals facet_hours cause_totals cause_hours shares names";
  const numbered = (column) => `replace(${column}, '${MARK}', cast(n as text))`;
  const shares = ["source", "environment", "phase"].map(
    (name) => `insert into inbox_shares select fingerprint, '${name}', ${name}, sum(count)
      from inbox_facet_totals group by fingerprint, ${name};`,
  );
  return `
    ${tables
      .split(" ")
      .map((table) => `delete from inbox_${table};`)
      .join("")}
    create temporary table templates (kind integer primary key, old text, source text, report text);
    insert into templates values ${templates};
    with recursive numbers(n) as (select cast(0 as bigint) union all select n + 1 from numbers where n + 1 < ${REPORTS})
    insert into inbox_reports (id, ${FACET}, subject, time, received, words, report)
    select cast(n as text), ${numbered("old")}, source, 'production', 'task', '', 'job/' || n,
      ${now - WEEK_MS} + n * ${WEEK_MS} / ${REPORTS}, ${now}, substr(report, 240, 300), ${numbered("report")}
    from numbers cross join templates where kind = n % ${templates.length} order by n;
    insert into inbox_facet_totals select ${FACET}, count(*), min(time), max(time) from inbox_reports group by ${FACET};
    insert into inbox_facet_hours select time - time % 3600000 as hour, ${FACET}, count(*)
    from inbox_reports where time >= ${now - 86_400_000} group by hour, ${FACET};
    insert into inbox_cause_totals select fingerprint, sum(count), min(first_seen), max(last_seen)
    from inbox_facet_totals group by fingerprint;
    insert into inbox_cause_hours select fingerprint, hour, sum(count) from inbox_facet_hours group by fingerprint, hour;
    insert into inbox_causes select fingerprint, 'Error', 'it failed', null, '[]', last_seen, null, null
    from inbox_cause_totals;
    ${shares.join("")}
    insert into inbox_shares select '', dimension, name, sum(count) from inbox_shares group by dimension, name;
    insert into inbox_names select fingerprint, dimension, count(*) from inbox_shares group by fingerprint, dimension;`;
}

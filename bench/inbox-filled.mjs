// A large inbox, on either database. Posting a million reports would take minutes, so one of each kind is posted,
// and SQL repeats them through a week, each with an id, a subject and messages of its own.
import { setTimeout } from "node:timers/promises";
import Libsql from "libsql";
import {
  bug,
  failedPull,
  missingProfile,
  pathOf,
  refusedCall,
  report,
  SOURCES,
  startInbox,
} from "./inbox-server.mjs";

const CAUSES = 200;
const KINDS = CAUSES * SOURCES.length;
const WEEK_MS = 7 * 86_400_000;
// What each copy replaces with its own number.
const NUMBER = 7_777_777;
const FACET = "fingerprint, source, environment, phase, fault";
const FAILURES = [refusedCall, missingProfile, bug, failedPull];
const hex = (bytes) => `lower(hex(randomblob(${bytes})))`;
const NEW_ID = {
  sqlite: [4, 2, 2, 2, 6].map(hex).join(" || '-' || "),
  postgres: "gen_random_uuid()::text",
};

/** A database: `run` takes statements, and `rows` a query. */
export function sqliteDatabase(name) {
  const path = pathOf(name);
  const using = (work) => (text) => {
    const db = new Libsql(path, { timeout: 30_000 });
    try {
      return work(db, text);
    } finally {
      db.close();
    }
  };
  const fast = "pragma synchronous = off; pragma cache_size = -500000";
  return {
    dialect: "sqlite",
    url: `sqlite:${path}`,
    run: using((db, text) => db.exec(`${fast}; begin; ${text}; commit; pragma wal_checkpoint(truncate)`)),
    rows: using((db, text) => db.prepare(text).all()),
  };
}

/** Leaves it with `size` reports, none of which is indexed. */
export async function fill({ dialect, url, run }, size) {
  const served = await startInbox("seeds", { database: url });
  const now = Date.now();
  const seeds = Array.from({ length: KINDS }, (_, n) => {
    const cause = n % CAUSES;
    const failure = FAILURES[cause % FAILURES.length](cause, NUMBER);
    return { ...report(failure, NUMBER, now), source: SOURCES[Math.floor(n / CAUSES)] };
  });
  await served.post(JSON.stringify(seeds));
  await served.close();
  const own = (column) => `replace(replace(${column}, '${NUMBER}', cast(n as text)), id, new_id)`;
  await run(`
    create temporary table seeds as select * from inbox_reports;
    create index seeds_seq on seeds (seq);
    with recursive copies(n, new_id) as (
      select cast(${KINDS} as bigint), ${NEW_ID[dialect]}
      union all select n + 1, ${NEW_ID[dialect]} from copies where n + 1 < ${size}
    )
    insert into inbox_reports (id, ${FACET}, subject, time, received, words, report)
    select new_id, ${FACET}, ${own("subject")}, ${now - WEEK_MS} + n * ${WEEK_MS} / ${size}, received,
      ${own("words")}, ${own("report")}
    from copies left join seeds on seq = 1 + n * 7919 % ${KINDS} order by n;
    delete from inbox_facet_totals; delete from inbox_facet_hours;
    delete from inbox_cause_totals; delete from inbox_cause_hours;
    insert into inbox_facet_totals select ${FACET}, count(*), min(time), max(time)
    from inbox_reports ${dialect === "sqlite" ? "not indexed" : ""} group by ${FACET};
    insert into inbox_facet_hours select time - time % 3600000 as hour, ${FACET}, count(*)
    from inbox_reports where time >= ${now - 86_400_000} group by hour, ${FACET};
    insert into inbox_cause_totals select fingerprint, sum(count), min(first_seen), max(last_seen)
    from inbox_facet_totals group by fingerprint;
    insert into inbox_cause_hours select fingerprint, hour, sum(count)
    from inbox_facet_hours group by fingerprint, hour;
    update inbox_cause_shares set count = count * ${size / KINDS}`);
}

/** Starts an inbox on a filled database, and waits until it has indexed it. */
export async function startIndexed(database, size) {
  const served = await startInbox("filled", { database: database.url });
  while (!(await isIndexed(database, size))) await setTimeout(500);
  const [causes, reports] = await Promise.all([served.get("/v1/causes"), served.get("/v1/reports")]);
  if (causes.total !== CAUSES || reports.total !== size)
    throw new Error(`the inbox counts ${reports.total} reports of ${causes.total} causes`);
  return served;
}

export async function isIndexed({ rows }, size) {
  return (await rows("select indexed from inbox_search_progress"))[0].indexed >= size;
}

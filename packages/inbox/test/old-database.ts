// Databases as earlier versions wrote them.
import { readFileSync } from "node:fs";
import Libsql from "libsql";
import pg from "pg";
import { onTestFinished, vi } from "vitest";

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");
const isSqlite = (database) => database.startsWith("sqlite:");

/** Fills an empty database, sets the clock to when it was written, and gives what that version answered. */
export async function loadVersion(version, database) {
  await runSql(database, fixture(`v${version}.${isSqlite(database) ? "sqlite" : "postgres"}.sql`));
  const answers = JSON.parse(fixture(`v${version}.json`));
  vi.setSystemTime(answers.now);
  onTestFinished(() => vi.useRealTimers());
  return answers;
}

/** Version 2, with each report there `times` over, so that regrouping takes many batches. */
export async function loadMany(database, times) {
  const answers = await loadVersion(2, database);
  const columns = `fingerprint, source, environment, phase, fault, subject, time, received, words, report,
    count, span, samples`;
  const totals = ["facet_totals", "facet_hours", "cause_totals", "cause_hours", "shares"];
  await runSql(
    database,
    `with recursive copies(n) as (select 2 union all select n + 1 from copies where n < ${times})
    insert into inbox_reports (id, ${columns})
    select id || '/' || n, ${columns} from copies cross join inbox_reports order by n, seq;
    ${totals.map((table) => `update inbox_${table} set count = count * ${times};`).join("")}`,
  );
  return answers;
}

/** Makes the batch with the oldest reports fail, until the result is called. */
export async function stallUpgrade(database) {
  const [stall, release] = isSqlite(database)
    ? [
        "create trigger stall before update on inbox_reports when old.seq < 16 begin select raise(fail, 'stall'); end",
        "drop trigger stall",
      ]
    : [
        "alter table inbox_reports add constraint stall check (seq >= 16) not valid",
        "alter table inbox_reports drop constraint stall",
      ];
  await runSql(database, stall);
  return () => runSql(database, release);
}

/** Gives the rows, if it is a query. */
export async function runSql(database, text) {
  if (isSqlite(database)) {
    const db = new Libsql(database.slice("sqlite:".length), { timeout: 30_000 });
    try {
      return text.startsWith("select") ? db.prepare(text).all() : void db.exec(text);
    } finally {
      db.close();
    }
  }
  const client = new pg.Client(database);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

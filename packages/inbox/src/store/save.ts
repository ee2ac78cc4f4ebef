import type { Dialect } from "@failform/database";
import { CompiledQuery } from "kysely";
import type { Arrival } from "../ingest/arrival.js";
import { noticeOf } from "../webhook/notice.js";
import { updateCauses } from "./causes.js";
import { adjustCounts } from "./counts.js";
import { chunks, FACET, type Queries, type Store, write } from "./tables.js";

const COLUMNS = [
  ...FACET,
  "id",
  "subject",
  "samples",
  "count",
  "time",
  "span",
  "received",
  "words",
  "report",
] as const;

/** Commits the reports with all that follows from them. Resolves to those that were not there already. */
export function saveReports(store: Store, arrivals: Arrival[], hasWebhook: boolean): Promise<Set<Arrival>> {
  return write(store, async (db) => {
    const fresh: Arrival[] = [];
    for (const chunk of chunks(arrivals)) fresh.push(...(await insertNew(db, store.dialect, chunk)));
    await adjustCounts(
      db,
      fresh.map(({ row }) => row),
      1,
    );
    const openings = await updateCauses(db, fresh);
    const now = Date.now();
    for (const chunk of hasWebhook ? chunks(openings) : []) {
      const notices = chunk.map((opening) => ({
        created: now,
        due: now,
        attempts: 0,
        body: noticeOf(opening),
      }));
      await db.insertInto("inbox_notices").values(notices).execute();
    }
    return new Set(fresh);
  });
}

async function insertNew(db: Queries, dialect: Dialect, arrivals: Arrival[]): Promise<Arrival[]> {
  const values: (string | number)[] = [];
  for (const { row } of arrivals) for (const column of COLUMNS) values.push(row[column]);
  const { numAffectedRows } = await db.executeQuery(
    CompiledQuery.raw(insertOf(arrivals.length, dialect), values),
  );
  const count = Number(numAffectedRows);
  if (count === arrivals.length) return arrivals;
  // Repeats are rare, so only then is it worth asking which went in. No other writer can have come between.
  const inserted = await db
    .selectFrom("inbox_reports")
    .select(["source", "id"])
    .orderBy("seq", "desc")
    .limit(count)
    .execute();
  const keys = new Set(inserted.map(({ source, id }) => `${source}\n${id}`));
  return arrivals.filter(({ row }) => keys.delete(`${row.source}\n${row.id}`));
}

/** Written out, as the query builder makes a node for each of the thousand values. */
function insertOf(rows: number, dialect: Dialect): string {
  let parameter = 0;
  const placeholder = (): string => (dialect === "sqlite" ? "?" : `$${++parameter}`);
  const tuples = Array.from({ length: rows }, () => `(${COLUMNS.map(placeholder)})`);
  return `insert into inbox_reports (${COLUMNS}) values ${tuples} on conflict do nothing`;
}

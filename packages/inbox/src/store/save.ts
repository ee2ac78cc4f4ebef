import type { Arrival } from "../ingest/arrival.js";
import { noticeOf } from "../webhook/notice.js";
import { updateCauses } from "./causes.js";
import { adjustCounts } from "./counts.js";
import { insertRows } from "./insert.js";
import { type Access, chunks, FACET, type Store, write } from "./tables.js";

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
    const access = { db, dialect: store.dialect };
    const fresh: Arrival[] = [];
    for (const chunk of chunks(arrivals)) fresh.push(...(await insertNew(access, chunk)));
    await adjustCounts(
      access,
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

async function insertNew(access: Access, arrivals: Arrival[]): Promise<Arrival[]> {
  const { numAffectedRows } = await insertRows(
    access,
    { table: "inbox_reports", columns: COLUMNS, tail: "on conflict do nothing" },
    arrivals.map(({ row }) => row),
  );
  const count = Number(numAffectedRows);
  if (count === arrivals.length) return arrivals;
  // Repeats are rare, so only then is it worth asking which went in. No other writer can have come between.
  const inserted = await access.db
    .selectFrom("inbox_reports")
    .select(["source", "id"])
    .orderBy("seq", "desc")
    .limit(count)
    .execute();
  const keys = new Set(inserted.map(({ source, id }) => `${source}\n${id}`));
  return arrivals.filter(({ row }) => keys.delete(`${row.source}\n${row.id}`));
}

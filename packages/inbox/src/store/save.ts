import type { Arrival } from "./arrival.js";
import { updateCauses } from "./causes.js";
import { adjustCounts } from "./counts.js";
import { insertRows } from "./insert.js";
import { queueNotices } from "./notices.js";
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
  return write(store, async (access) => {
    const fresh: Arrival[] = [];
    for (const chunk of chunks(arrivals)) fresh.push(...(await insertNew(access, chunk)));
    const rows = fresh.map(({ row }) => row);
    await adjustCounts(access, rows, 1);
    const openings = await updateCauses(access.db, fresh);
    if (hasWebhook) await queueNotices(access.db, openings);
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

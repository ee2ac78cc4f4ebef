import { readAliases } from "./aliases.js";
import { type Arrival, type Item, isEvent, isReport } from "./arrival.js";
import { updateCauses } from "./causes.js";
import { adjustCounts } from "./counts.js";
import { withoutEchoes } from "./echoes.js";
import { insertEvents } from "./events.js";
import { queueNotices } from "./notices.js";
import { recordHits } from "./record-hits.js";
import { rejoinRepeated } from "./rejoin.js";
import { resolveRecovered } from "./resolve-recovered.js";
import { insertRows } from "./rows.js";
import { chunks, FACET, type Store, write } from "./tables.js";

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

/** Commits reports and events with all that follows from them. Resolves to those that were not there already. */
export function saveItems(store: Store, items: Item[], hasWebhook: boolean): Promise<Set<Item>> {
  const arrivals = items.filter(isReport);
  return write(store, async (tx) => {
    const aliases = await readAliases(
      tx.db,
      arrivals.map(({ row }) => row.fingerprint),
    );
    for (const { row } of arrivals) row.fingerprint = aliases.get(row.fingerprint) ?? row.fingerprint;
    const fresh: Arrival[] = [];
    for (const chunk of chunks(arrivals.filter(({ echoOf }) => !echoOf)))
      fresh.push(...(await insertNew(tx, chunk)));
    for (const chunk of chunks(arrivals.filter(({ echoOf }) => echoOf))) {
      const untold = await withoutEchoes(tx, chunk);
      if (untold.length > 0) fresh.push(...(await insertNew(tx, untold)));
    }
    const rows = fresh.map(({ row }) => row);
    await adjustCounts(tx, rows, 1);
    const events = await insertEvents(tx, items.filter(isEvent));
    const mayBeOver = await recordHits(tx, rows, events);
    const openings = await updateCauses(tx, fresh);
    await rejoinRepeated(tx.db, fresh);
    await resolveRecovered(tx.db, mayBeOver);
    if (hasWebhook) await queueNotices(tx.db, openings);
    return new Set<Item>([...fresh, ...events]);
  });
}

async function insertNew(tx: Store, arrivals: Arrival[]): Promise<Arrival[]> {
  const { numAffectedRows } = await insertRows(
    tx,
    { table: "inbox_reports", columns: COLUMNS, tail: "on conflict do nothing" },
    arrivals.map(({ row }) => row),
  );
  const count = Number(numAffectedRows);
  if (count === arrivals.length) return arrivals;
  // Repeats are rare, so only then is it worth asking which went in. No other writer can have come between.
  const inserted = await tx.db
    .selectFrom("inbox_reports")
    .select(["source", "id"])
    .orderBy("seq", "desc")
    .limit(count)
    .execute();
  const keys = new Set(inserted.map(({ source, id }) => `${source}\n${id}`));
  return arrivals.filter(({ row }) => keys.delete(`${row.source}\n${row.id}`));
}

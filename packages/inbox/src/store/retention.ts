import { setImmediate } from "node:timers/promises";
import { adjustCounts, oldestHour } from "./counts.js";
import { slicesOf } from "./slices.js";
import { FACET, type Store, write } from "./tables.js";

const REPORTS_AT_A_TIME = 500;

/** Removes reports that arrived more than `retentionMs` ago, and causes that have none left. */
export async function removeExpired(store: Store, retentionMs: number, signal: AbortSignal): Promise<void> {
  // In small transactions, so that senders get their turn.
  const removeSome = (tx: Store): Promise<boolean> => removeOldest(tx, Date.now() - retentionMs);
  while (!signal.aborted && (await write(store, removeSome))) await setImmediate();
  for (const table of ["inbox_facet_hours", "inbox_cause_hours"] as const) {
    for await (const slice of slicesOf(store, table)) {
      if (signal.aborted) return;
      await write(store, ({ db }) =>
        db.deleteFrom(table).where(slice).where("hour", "<", oldestHour(Date.now())).execute(),
      );
    }
  }
}

/** Resolves to whether there may be more. */
async function removeOldest(tx: Store, cutoff: number): Promise<boolean> {
  const { db } = tx;
  const oldest = await db
    .selectFrom("inbox_reports")
    .select(["seq", "count", "time", "span", "received", ...FACET])
    .orderBy("seq")
    .limit(REPORTS_AT_A_TIME)
    .execute();
  const expired = oldest.filter(({ received }) => received < cutoff);
  if (expired.length === 0) return false;

  const fingerprints = [...new Set(expired.map(({ fingerprint }) => fingerprint))];
  const seqs = expired.map(({ seq }) => seq);
  await db.deleteFrom("inbox_reports").where("seq", "in", seqs).execute();
  await adjustCounts(tx, expired, -1);
  const remaining = db
    .selectFrom("inbox_cause_totals")
    .select("fingerprint")
    .where("fingerprint", "in", fingerprints);
  await db
    .deleteFrom("inbox_causes")
    .where("fingerprint", "in", fingerprints)
    .where("fingerprint", "not in", remaining)
    .execute();
  return true;
}

import { setImmediate } from "node:timers/promises";
import { adjustCounts, oldestHour } from "./counts.js";
import { FACET, type Queries, type Store, write } from "./tables.js";

const REPORTS_AT_A_TIME = 500;

/** Removes reports that arrived more than `retentionMs` ago, and causes that have none left. */
export async function removeExpired(store: Store, retentionMs: number, signal: AbortSignal): Promise<void> {
  // In small transactions, so that senders get their turn.
  while (!signal.aborted && (await write(store, (db) => removeOldest(db, Date.now() - retentionMs)))) {
    await setImmediate();
  }
  await write(store, (db) =>
    db
      .deleteFrom("inbox_hours")
      .where((row) => row.or([row("hour", "<", oldestHour(Date.now())), row("count", "<=", 0)]))
      .execute(),
  );
}

/** Resolves to whether there may be more. */
async function removeOldest(db: Queries, cutoff: number): Promise<boolean> {
  const oldest = await db
    .selectFrom("inbox_reports")
    .select(["seq", "count", "time", "span", "received", ...FACET])
    .orderBy("seq")
    .limit(REPORTS_AT_A_TIME)
    .execute();
  const expired = oldest.filter(({ received }) => received < cutoff);
  if (expired.length === 0) return false;

  const fingerprints = [...new Set(expired.map(({ fingerprint }) => fingerprint))];
  await db
    .deleteFrom("inbox_reports")
    .where(
      "seq",
      "in",
      expired.map(({ seq }) => seq),
    )
    .execute();
  await adjustCounts(db, expired, -1);
  await db
    .deleteFrom("inbox_totals")
    .where("fingerprint", "in", fingerprints)
    .where("count", "<=", 0)
    .execute();
  const remaining = db
    .selectFrom("inbox_totals")
    .select("fingerprint")
    .where("fingerprint", "in", fingerprints);
  await db
    .deleteFrom("inbox_causes")
    .where("fingerprint", "in", fingerprints)
    .where("fingerprint", "not in", remaining)
    .execute();
  return true;
}

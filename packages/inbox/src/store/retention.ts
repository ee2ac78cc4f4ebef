import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import { adjustCounts, oldestHour } from "./counts.js";
import { slicesOf } from "./slices.js";
import { FACET, type Queries, type Store, write } from "./tables.js";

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
  await removeEmptyCauses(db, fingerprints);
  return true;
}

/** Removes those of these causes that have no report left. Merged ones stay, resolved, for the next outage. */
export async function removeEmptyCauses(db: Queries, fingerprints: string[]): Promise<void> {
  if (fingerprints.length === 0) return;
  const these = sql.join(fingerprints);
  const hasReports = sql`exists (select 1 from inbox_cause_totals where fingerprint = inbox_causes.fingerprint)`;
  const members = sql`select 1 from inbox_causes as member where member.head = inbox_causes.fingerprint`;
  const { rows } = await sql<{ fingerprint: string }>`delete from inbox_causes
    where fingerprint in (${these}) and head is null and not ${hasReports} and not exists (${members})
    returning fingerprint`.execute(db);
  const removed = rows.map(({ fingerprint }) => fingerprint);
  if (removed.length > 0) {
    await db.deleteFrom("inbox_mentions").where("fingerprint", "in", removed).execute();
    await db.deleteFrom("inbox_aliases").where("cause", "in", removed).execute();
  }
  await sql`update inbox_causes set resolved_at = last_seen
    where fingerprint in (select coalesce(head, fingerprint) from inbox_causes where fingerprint in (${these}))
      and resolved_at is null and not ${hasReports}
      and not exists (${members} and member.fingerprint in (select fingerprint from inbox_cause_totals))`.execute(
    db,
  );
}

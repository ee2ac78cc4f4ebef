import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import { adjustCounts, oldestHour } from "./counts.js";
import { removeOldestEvents } from "./events.js";
import { expireEntries } from "./expire-entries.js";
import { expireHits } from "./expire-hits.js";
import { removeOldestHistory } from "./history.js";
import { slicesOf } from "./slices.js";
import { FACET, type Facet, type Queries, type Store, write } from "./tables.js";

const REPORTS_AT_A_TIME = 500;

/** Deals with those episodes of these reports that have no other left. */
type EndEmptied = (tx: Store, expired: Facet[]) => Promise<void>;

/** Removes reports and events that arrived more than `retentionMs` ago, and causes that have none left. */
export async function removeExpired(
  store: Store,
  retentionMs: number,
  endEmptied: EndEmptied,
  signal: AbortSignal,
): Promise<void> {
  // In small transactions, so that senders get their turn.
  for (const remove of [removeOldest, removeOldestEvents, removeOldestHistory]) {
    const removeSome = (tx: Store): Promise<boolean> => remove(tx, Date.now() - retentionMs, endEmptied);
    while (!signal.aborted && (await write(store, removeSome))) await setImmediate();
  }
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
async function removeOldest(tx: Store, cutoff: number, endEmptied: EndEmptied): Promise<boolean> {
  const { db } = tx;
  const oldest = await db
    .selectFrom("inbox_reports")
    .select(["seq", "count", "time", "span", "received", "subject", "samples", ...FACET])
    .orderBy("seq")
    .limit(REPORTS_AT_A_TIME)
    .execute();
  const expired = oldest.filter(({ received }) => received < cutoff);
  if (expired.length === 0) return false;

  const fingerprints = [...new Set(expired.map(({ fingerprint }) => fingerprint))];
  const seqs = expired.map(({ seq }) => seq);
  await db.deleteFrom("inbox_reports").where("seq", "in", seqs).execute();
  await expireEntries(tx, seqs);
  await adjustCounts(tx, expired, -1);
  await endEmptied(tx, expired);
  await removeEmptyCauses(db, fingerprints);
  await expireHits(tx, expired, cutoff);
  return true;
}

/** Removes those of these causes that have no report left. Merged ones stay, resolved, for the next outage. */
export async function removeEmptyCauses(db: Queries, fingerprints: string[]): Promise<void> {
  if (fingerprints.length === 0) return;
  const these = db.selectFrom("inbox_causes as cause").where("fingerprint", "in", fingerprints);
  // Subqueries that give one value, as PostgreSQL may answer an `exists` by reading the whole table.
  const count = sql`(select count from inbox_cause_totals where fingerprint = cause.fingerprint)`;
  const member = sql`(select min(head) from inbox_causes where head = cause.fingerprint)`;
  const empty = await these
    .select("fingerprint")
    .where("head", "is", null)
    .where(count, "is", null)
    .where(member, "is", null)
    .execute();
  const removed = empty.map(({ fingerprint }) => fingerprint);
  if (removed.length === 0) return;
  for (const table of ["inbox_causes", "inbox_episodes", "inbox_hits", "inbox_mentions"] as const)
    await db.deleteFrom(table).where("fingerprint", "in", removed).execute();
  // What people did to it is kept under its name, which its next outage must then get again.
  const byPeople = sql`(select min(actor) from inbox_history where fingerprint = inbox_cause_aliases.cause)`;
  await db
    .deleteFrom("inbox_cause_aliases")
    .where("cause", "in", removed)
    .where(byPeople, "is", null)
    .execute();
}

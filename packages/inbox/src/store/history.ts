import { sql } from "kysely";
import { insertRows } from "./rows.js";
import { chunks, type HistoryRow, type Store } from "./tables.js";

const COLUMNS = ["fingerprint", "time", "action", "actor", "environment", "detail"] as const;
const ENTRIES_AT_A_TIME = 500;

export type Entry = Pick<HistoryRow, "fingerprint" | "action"> &
  Partial<Pick<HistoryRow, "environment" | "detail">>;

export async function addHistory(tx: Store & { actor: string | null }, entries: Entry[]): Promise<void> {
  const defaults = { time: Date.now(), actor: tx.actor, environment: null, detail: null };
  for (const chunk of chunks(entries.map((entry) => ({ ...defaults, ...entry }))))
    await insertRows(tx, { table: "inbox_history", columns: COLUMNS, tail: "" }, chunk);
}

/** Only what the inbox itself did expires. Resolves to whether there may be more. */
export async function removeOldestHistory({ db }: Store, cutoff: number): Promise<boolean> {
  if (!Number.isFinite(cutoff)) return false;
  const { numAffectedRows } = await sql`delete from inbox_history where seq in (
    select seq from inbox_history where actor is null and time < ${Math.floor(cutoff)} limit ${ENTRIES_AT_A_TIME})`.execute(
    db,
  );
  return Number(numAffectedRows) === ENTRIES_AT_A_TIME;
}

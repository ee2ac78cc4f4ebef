import type { CauseInFull, HistoryEntry } from "../answers.js";
import type { HistoryRow, Store } from "../store/tables.js";

const MAX_ENTRIES = 100;

/** Of these causes, which are one. Notes are also listed apart, so that a cause that flaps does not bury them. */
export async function historyOf(
  { db }: Store,
  members: string[],
): Promise<Pick<CauseInFull, "history" | "notes">> {
  const latest = db
    .selectFrom("inbox_history")
    .selectAll()
    .where("fingerprint", "in", members)
    .orderBy("seq", "desc")
    .limit(MAX_ENTRIES);
  return {
    notes: (await latest.where("action", "=", "noted").execute()).map(describe),
    history: (await latest.execute()).map(describe),
  };
}

function describe({ time, action, actor, environment, detail }: HistoryRow): HistoryEntry {
  return { time: new Date(time).toISOString(), action, by: actor, environment, detail };
}

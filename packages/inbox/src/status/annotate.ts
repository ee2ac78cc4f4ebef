// What people write on a cause.
import { addHistory } from "../store/history.js";
import { membersOf } from "../store/members.js";
import { NO_WORK, readWork, type Work } from "../store/work.js";
import type { Decision } from "./desk.js";

const ACTIONS = { assignee: "assigned", runbook: "runbook" } as const;

/** Null takes it away. */
export function setWork(field: keyof Work, value: string | null): Decision {
  return async (turn, { fingerprint }) => {
    const { db } = turn;
    const work = (await readWork(db, [fingerprint])).get(fingerprint) ?? NO_WORK;
    if (work[field] === value) return undefined;
    await db
      .insertInto("inbox_work")
      .values({ fingerprint, ...NO_WORK })
      .onConflict((row) => row.doNothing())
      .execute();
    // Or a merged cause's own would show through.
    const members = await membersOf(db, [fingerprint]);
    await db.updateTable("inbox_work").set(field, value).where("fingerprint", "in", members).execute();
    await addHistory(turn, [{ fingerprint, action: ACTIONS[field], detail: value }]);
    return undefined;
  };
}

export function addNote(text: string): Decision {
  return async (turn, { fingerprint }) => {
    await addHistory(turn, [{ fingerprint, action: "noted", detail: text }]);
    return undefined;
  };
}

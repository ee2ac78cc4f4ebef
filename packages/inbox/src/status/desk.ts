import type { Callers } from "../calls/queue.js";
import { causesNamed, headOf } from "../store/members.js";
import { type CauseRow, type Queries, type Store, write } from "../store/tables.js";

/** The database, and the settings by which causes open, resolve and call. */
export interface Desk extends Callers {
  /** A failure after this long without one is a new outage. */
  quietMs: number;
}

/** A transaction, and who acts in it: null for the inbox itself. */
export interface Turn extends Desk {
  actor: string | null;
}

/** Why nothing was changed. */
export interface Objection {
  status: number;
  detail: string;
}

/** Something that a person does to a cause, which may be merged into `head`. */
export type Decision = (turn: Turn, head: CauseRow, cause: CauseRow) => Promise<Objection | undefined>;

export function takeTurn<Result>(
  desk: Desk,
  actor: string | null,
  work: (turn: Turn) => Promise<Result>,
): Promise<Result> {
  return write(desk, ({ db }: Store) => work({ ...desk, db, actor }));
}

export async function decide(
  turn: Turn,
  fingerprint: string,
  decision: Decision,
): Promise<Objection | undefined> {
  const [cause] = await causesNamed(turn.db, [fingerprint]);
  return cause ? decision(turn, await readHead(turn.db, cause), cause) : noSuchCause(fingerprint);
}

export async function readHead(db: Queries, cause: CauseRow): Promise<CauseRow> {
  const [head = cause] = cause.head ? await causesNamed(db, [headOf(cause)]) : [];
  return head;
}

export function noSuchCause(fingerprint: string): Objection {
  return { status: 404, detail: `no cause has the fingerprint ${fingerprint}` };
}

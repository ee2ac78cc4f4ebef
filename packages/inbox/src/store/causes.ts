import { shorten } from "@failform/error-envelope/text";
import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import type { Arrival } from "./arrival.js";
import { type CauseRow, chunks, type Queries, type ReportRow, type Store, write } from "./tables.js";

/** A cause that is new or has come back, and the report that showed it. */
export interface Opening {
  event: "cause.opened" | "cause.reopened";
  cause: CauseRow;
  arrival: Arrival;
  /** The reports of the same commit that show it too, `arrival` among them. */
  rows: ReportRow[];
}

type Change = Omit<Opening, "event"> & Partial<Opening>;

const KEPT_SUBJECTS = 10;
// Enough for a list. The report has the whole text.
const KEPT_CHARACTERS = 1000;

/** Brings causes up to date with reports that were just inserted. */
export async function updateCauses(db: Queries, arrivals: Arrival[]): Promise<Opening[]> {
  const groups = groupBy(arrivals, ({ row }) => row.fingerprint);
  const openings: Opening[] = [];
  for (const chunk of chunks([...groups])) {
    const fingerprints = chunk.map(([fingerprint]) => fingerprint);
    const known = await readCauses(db, fingerprints);
    const changes = chunk.map(([fingerprint, group]) => applyReports(known.get(fingerprint), group));
    for (const { event, ...change } of changes) if (event) openings.push({ event, ...change });
    await db
      .insertInto("inbox_causes")
      .values(changes.map(({ cause }) => cause))
      .onConflict((conflict) =>
        conflict.column("fingerprint").doUpdateSet({
          message: sql`excluded.message`,
          hint: sql`excluded.hint`,
          subjects: sql`excluded.subjects`,
          last_seen: sql`excluded.last_seen`,
          resolved_at: sql`excluded.resolved_at`,
          reopened_at: sql`excluded.reopened_at`,
        }),
      )
      .execute();
  }
  return openings;
}

/** By fingerprint. */
export async function readCauses(db: Queries, fingerprints: string[]): Promise<Map<string, CauseRow>> {
  const query = db.selectFrom("inbox_causes").selectAll().where("fingerprint", "in", fingerprints);
  return new Map((await query.execute()).map((row) => [row.fingerprint, row]));
}

/** Resolving twice keeps the first time, which is what later failures are held against. */
export async function setResolved(store: Store, fingerprint: string, isResolved: boolean): Promise<void> {
  await write(store, ({ db }) =>
    db
      .updateTable("inbox_causes")
      .set({ resolved_at: isResolved ? Date.now() : null })
      .where("fingerprint", "=", fingerprint)
      .where("resolved_at", isResolved ? "is" : "is not", null)
      .execute(),
  );
}

export function subjectsOf(cause: CauseRow | undefined): string[] {
  return cause ? JSON.parse(cause.subjects) : [];
}

function applyReports(before: CauseRow | undefined, group: [Arrival, ...Arrival[]]): Change {
  const latestFirst = group.toReversed().sort((a, b) => b.row.time - a.row.time);
  const [arrival = group[0]] = latestFirst;
  const { row, root } = arrival;
  const isLatest = !before || row.time >= before.last_seen;
  // A report that spent the outage in a spool arrives late, and says nothing about the fix.
  const reopens = row.time > (before?.resolved_at ?? Infinity);
  const rows = group.map((one) => one.row).filter(({ time }) => time > (before?.resolved_at ?? -Infinity));
  const hit = latestFirst.flatMap((one) => one.subjects);
  const subjects = isLatest ? [...hit, ...subjectsOf(before)] : [...subjectsOf(before), ...hit];
  const cause = {
    fingerprint: row.fingerprint,
    name: shorten(root.name, KEPT_CHARACTERS),
    message: isLatest ? shorten(root.message, KEPT_CHARACTERS) : before.message,
    hint: isLatest && arrival.hint ? shorten(arrival.hint, KEPT_CHARACTERS) : (before?.hint ?? null),
    subjects: JSON.stringify([...new Set(subjects)].slice(0, KEPT_SUBJECTS)),
    last_seen: isLatest ? row.time : before.last_seen,
    resolved_at: reopens ? null : (before?.resolved_at ?? null),
    reopened_at: reopens ? row.received : (before?.reopened_at ?? null),
  };
  if (!before) return { cause, arrival, rows, event: "cause.opened" };
  return { cause, arrival, rows, event: reopens ? "cause.reopened" : undefined };
}

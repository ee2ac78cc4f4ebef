import { fingerprint as fingerprintOf } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import { groupBy } from "@failform/runtime/group-by";
import type { Arrival } from "./arrival.js";
import { insertRows } from "./rows.js";
import { type CauseRow, chunks, type Queries, type Store } from "./tables.js";

export type Group = [Arrival, ...Arrival[]];
type Wording = Pick<CauseRow, "name" | "message" | "hint" | "subjects" | "grouping" | "last_seen">;

export const KEPT_SUBJECTS = 10;
// Enough for a list. The report has the whole text.
const KEPT_CHARACTERS = 1000;
const CHANGING = [
  ...["name", "message", "hint", "subjects", "grouping"],
  ...["last_seen", "resolved_at", "reopened_at"],
] as const;

/** Words causes by the reports that were just inserted. Resolves to them and their heads, by fingerprint. */
export async function updateCauses(tx: Store, arrivals: Arrival[]): Promise<Map<string, CauseRow>> {
  const groups = groupBy(arrivals, ({ row }) => row.fingerprint);
  const own = await readCauses(tx.db, [...groups.keys()]);
  const heads = [...own.values()].flatMap(({ head }) => head ?? []);
  const causes = new Map([...own, ...(await readCauses(tx.db, heads))]);
  for (const [fingerprint, group] of groups) {
    const before = causes.get(fingerprint);
    // A merged cause keeps its own words, in case it is taken out again.
    const cause = before ? { ...before, ...wordingOf(group, before) } : newCause(fingerprint, group);
    causes.set(fingerprint, cause);
    const head = causes.get(cause.head ?? fingerprint) ?? cause;
    head.last_seen = Math.max(head.last_seen, cause.last_seen);
  }
  await saveCauses(tx, [...causes.values()]);
  return causes;
}

export function newCause(fingerprint: string, group: Group): CauseRow {
  const status = { resolved_at: null, resolved_by: null, reopened_at: null };
  return { fingerprint, ...wordingOf(group), ...status, merged_into: null, head: null };
}

/** A cause is worded by its latest report. */
export function wordingOf(group: Group, before?: CauseRow): Wording {
  const latestFirst = group.toReversed().sort((a, b) => b.row.time - a.row.time);
  const [{ row, root, hint, grouping } = group[0]] = latestFirst;
  const hit = latestFirst.flatMap((one) => one.subjects);
  const few = (subjects: string[]): string => JSON.stringify([...new Set(subjects)].slice(0, KEPT_SUBJECTS));
  if (before && row.time < before.last_seen)
    return { ...before, subjects: few([...subjectsOf(before), ...hit]) };
  // A key that is a fingerprint says which cause, and not why.
  const isReference = fingerprintOf(grouping) === grouping.what;
  return {
    name: shorten(root.name, KEPT_CHARACTERS),
    message: shorten(root.guessed ? `best guess: ${root.message}` : root.message, KEPT_CHARACTERS),
    hint: hint ? shorten(hint, KEPT_CHARACTERS) : (before?.hint ?? null),
    subjects: few([...hit, ...subjectsOf(before)]),
    grouping:
      (isReference && before?.grouping) ||
      JSON.stringify(grouping, (_, part) =>
        typeof part === "string" ? shorten(part, KEPT_CHARACTERS) : part,
      ),
    last_seen: row.time,
  };
}

export async function saveCauses(tx: Store, causes: CauseRow[]): Promise<void> {
  const tail = `on conflict (fingerprint) do update set ${CHANGING.map((name) => `${name} = excluded.${name}`)}`;
  for (const chunk of chunks(causes))
    await insertRows(tx, { table: "inbox_causes", columns: ["fingerprint", ...CHANGING], tail }, chunk);
}

/** By fingerprint. */
export async function readCauses(db: Queries, fingerprints: string[]): Promise<Map<string, CauseRow>> {
  const causes = new Map<string, CauseRow>();
  for (const chunk of chunks(fingerprints, 1000)) {
    const query = db.selectFrom("inbox_causes").selectAll().where("fingerprint", "in", chunk);
    for (const row of await query.execute()) causes.set(row.fingerprint, row);
  }
  return causes;
}

export async function changeCauses(
  db: Queries,
  fingerprints: string[],
  values: Partial<CauseRow>,
): Promise<void> {
  for (const chunk of chunks(fingerprints, 1000))
    await db.updateTable("inbox_causes").set(values).where("fingerprint", "in", chunk).execute();
}

export function subjectsOf(holder: { subjects: string } | undefined): string[] {
  return holder ? JSON.parse(holder.subjects) : [];
}

import { fingerprint as fingerprintOf } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import { groupBy } from "@failform/runtime/group-by";
import type { Arrival } from "./arrival.js";
import { addMentions, dialledMention, firstMentions, forgetBeginnings } from "./mentions.js";
import { isOutstanding, isResolvedByRecovery } from "./outstanding.js";
import { insertRows } from "./rows.js";
import { type CauseRow, chunks, type Mention, type Queries, type ReportRow, type Store } from "./tables.js";

/** A cause that is new or has come back, and the report that showed it. */
export interface Opening {
  event: "cause.opened" | "cause.reopened";
  cause: CauseRow;
  arrival: Arrival;
  /** The reports of the same commit that show it too, `arrival` among them. */
  rows: ReportRow[];
}

type Group = [Arrival, ...Arrival[]];
type Wording = Pick<CauseRow, "name" | "message" | "hint" | "subjects" | "grouping" | "last_seen">;

export const KEPT_SUBJECTS = 10;
// Enough for a list. The report has the whole text.
const KEPT_CHARACTERS = 1000;
const CHANGING = [
  ...["name", "message", "hint", "subjects", "grouping"],
  ...["last_seen", "resolved_at", "own_resolved_at", "reopened_at"],
] as const;

/** Brings causes up to date with reports that were just inserted. */
export async function updateCauses(tx: Store, arrivals: Arrival[]): Promise<Opening[]> {
  const groups = groupBy(arrivals, ({ row }) => row.fingerprint);
  const own = await readCauses(tx.db, [...groups.keys()]);
  const heads = [...own.values()].flatMap(({ head }) => head ?? []);
  const causes = new Map([...own, ...(await readCauses(tx.db, heads))]);
  const openings: Opening[] = [];
  for (const [fingerprint, group] of groups) {
    const before = causes.get(fingerprint);
    const cause = { ...(before ?? newCause(fingerprint, group)), ...wordingOf(group, before) };
    causes.set(fingerprint, cause);
    // A merged cause keeps its own words, in case it is taken out again. Its status is its head's.
    const head = causes.get(cause.head ?? fingerprint) ?? cause;
    head.last_seen = Math.max(head.last_seen, cause.last_seen);
    const opening = before ? await reopen(tx.db, head, group) : openingOf("cause.opened", cause, group);
    if (opening) openings.push(opening);
  }
  await saveCauses(tx, [...causes.values()]);
  const reopened = openings.filter(({ event }) => event === "cause.reopened");
  const begunAgain = reopened.map(({ arrival }) => arrival.row.fingerprint);
  await forgetBeginnings(tx.db, begunAgain);
  await addMentions(tx, [...openings.flatMap(mentionsOf), ...arrivals.flatMap(dialledMention)]);
  return openings;
}

export function newCause(fingerprint: string, group: Group): CauseRow {
  const status = { resolved_at: null, own_resolved_at: null, reopened_at: null, recovered_at: null };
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
    message: shorten(root.message, KEPT_CHARACTERS),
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

export function subjectsOf(cause: CauseRow | undefined): string[] {
  return cause ? JSON.parse(cause.subjects) : [];
}

async function reopen(db: Queries, cause: CauseRow, group: Group): Promise<Opening | undefined> {
  const { resolved_at } = cause;
  if (resolved_at === null) return undefined;
  const hadRecovered = isResolvedByRecovery(cause);
  // A report that spent the outage in a spool arrives late, and says nothing about a person's fix.
  const later = group.filter(({ row }) => row.time > resolved_at);
  // But it may show that not all had recovered.
  const wasWrong = later.length === 0 && hadRecovered && (await isOutstanding(db, cause.fingerprint));
  const [first, ...others] = wasWrong ? group : later;
  if (!first) return undefined;
  // Version 0.1.0 did not keep this time.
  if (!hadRecovered) cause.own_resolved_at ??= resolved_at;
  Object.assign(cause, { resolved_at: null, reopened_at: first.row.received });
  return openingOf("cause.reopened", cause, [first, ...others]);
}

function openingOf(event: Opening["event"], cause: CauseRow, group: Group): Opening {
  const arrival = group.reduce((latest, one) => (one.row.time >= latest.row.time ? one : latest));
  return { event, cause, arrival, rows: group.map(({ row }) => row) };
}

function mentionsOf({ arrival, rows }: Opening): Mention[] {
  const began = rows.reduce((first, { time, span }) => Math.min(first, time - span), Infinity);
  return firstMentions(arrival.row.fingerprint, arrival, began);
}

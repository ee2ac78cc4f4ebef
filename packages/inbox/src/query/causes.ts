import { groupBy } from "@failform/runtime/group-by";
import type { Cause, Choices, Page } from "../answers.js";
import { KEPT_SUBJECTS, readCauses, subjectsOf } from "../store/causes.js";
import { causesNamed, headOf, mergedInto } from "../store/members.js";
import { ALL_CAUSES, type CauseRow, type Store } from "../store/tables.js";
import { type Figures, figuresOf, noFigures } from "./figures.js";
import { type CausesQuery, type Filter, isNarrowed } from "./filter.js";
import { findCauses } from "./find-causes.js";
import { withMembers } from "./members.js";
import { type Plan, planSearch } from "./plan.js";
import { byDimension, storedRankings } from "./shares.js";
import { type Standing, standingsOf } from "./standing.js";

const MAX_CHOICES = 200;

/** In the order of the query's `sort`. */
export async function listCauses(
  store: Store,
  query: CausesQuery,
  signal?: AbortSignal,
): Promise<Page<Cause>> {
  const filter = await withMembers(store, query);
  const plan = await planSearch(store, filter, signal);
  const { results: fingerprints, ...page } = await findCauses(store, filter, plan, signal);
  // A merge outlasts its reports, and must stay in sight to be undone.
  const staysEmpty = (merged: CauseRow[]): boolean => merged.length > 0 && !isNarrowed(query);
  return { results: await describeAll(store, fingerprints, query, plan, staysEmpty, signal), ...page };
}

/** The cause that a fingerprint names, even if none of its reports matches the filter. */
export async function readCause(
  store: Store,
  fingerprint: string,
  filter: Filter,
): Promise<Cause | undefined> {
  const heads = (await causesNamed(store.db, [fingerprint])).map(headOf);
  const plan = await planSearch(store, await withMembers(store, { ...filter, fingerprint: [fingerprint] }));
  return (await describeAll(store, heads, filter, plan, () => true))[0];
}

async function describeAll(
  store: Store,
  fingerprints: string[],
  filter: Filter,
  plan: Plan,
  staysEmpty: (merged: CauseRow[]) => boolean,
  signal?: AbortSignal,
): Promise<Cause[]> {
  const rows = await readCauses(store.db, fingerprints);
  const allMerged = await mergedInto(store.db, fingerprints);
  const heads = new Map([...rows.values(), ...allMerged].map((row) => [row.fingerprint, headOf(row)]));
  if (heads.size === 0) return [];
  const figures = await figuresOf(store, filter, heads, plan, signal);
  const members = groupBy(allMerged, headOf);
  const causes = fingerprints.flatMap((fingerprint) => {
    // Retention may have removed it between the queries.
    const row = rows.get(fingerprint);
    if (!row) return [];
    const merged = members.get(fingerprint) ?? [];
    const own = figures.get(fingerprint) ?? noFigures(row);
    return own.count > 0 || staysEmpty(merged)
      ? [{ row, merged, described: describe(row, merged, own) }]
      : [];
  });
  const asked = causes.map(({ row, merged, described: { sources, subjects } }) => ({
    row,
    merged,
    sources: sources.map(({ name }) => name),
    subjects,
  }));
  const standings = await standingsOf(store.db, asked, filter.environment);
  return causes.flatMap(({ described }, index) =>
    standings[index] ? [{ ...described, ...standings[index] }] : [],
  );
}

export async function listChoices(store: Store): Promise<Choices> {
  const rankings = (await storedRankings(store, [ALL_CAUSES], MAX_CHOICES))(ALL_CAUSES);
  return {
    ...byDimension((dimension) => rankings[dimension].shares.map(({ name }) => name)),
    totals: byDimension((dimension) => rankings[dimension].total),
  };
}

function identityOf({ fingerprint, name, message, grouping }: CauseRow): Cause["merged"][number] {
  return { fingerprint, name, message, grouping: JSON.parse(grouping ?? "null") };
}

function describe(
  row: CauseRow,
  merged: CauseRow[],
  { count, first_seen, last_seen, rankings, isPartial, trend, firstEver, subjects }: Figures,
): Omit<Cause, keyof Standing> {
  const { source, environment, phase, fault } = rankings;
  const iso = (time: number): string => new Date(time).toISOString();
  return {
    ...identityOf(row),
    hint: [row, ...merged].find(({ hint }) => hint)?.hint ?? null,
    merged: merged.map(identityOf),
    count,
    firstSeen: iso(first_seen),
    firstEver: iso(firstEver),
    lastSeen: iso(last_seen),
    sources: source.shares,
    environments: environment.shares,
    phases: phase.shares,
    faults: fault.shares,
    totals: {
      sources: source.total,
      environments: environment.total,
      phases: phase.total,
      faults: fault.total,
    },
    partial: isPartial,
    subjects: subjects ?? [...new Set([row, ...merged].flatMap(subjectsOf))].slice(0, KEPT_SUBJECTS),
    trend,
  };
}

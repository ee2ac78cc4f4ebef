import { groupBy } from "@failform/runtime/group-by";
import { type RawBuilder, sql } from "kysely";
import type { Cause } from "../answers.js";
import { facetKey } from "../search/entries.js";
import { failuresIn, HOUR_MS, TREND_HOURS } from "../store/counts.js";
import { slicesOf } from "../store/slices.js";
import { type CauseRow, FACET, type Facet, type Store, type Total } from "../store/tables.js";
import { type Filter, isNarrowed, matching, needsReports } from "./filter.js";
import type { FacetTotal, Plan } from "./plan.js";
import { byDimension, mergedRankings, type Rankings, ShareCounter, storedRankings } from "./shares.js";
import { stretchesOf } from "./stretches.js";
import { latestSubjects } from "./subjects.js";

export interface Figures extends Total {
  trend: Cause["trend"];
  rankings: Rankings;
  /** Whether the rankings are of only some of the names. */
  isPartial: boolean;
  /** Whatever the filter. */
  firstEver: number;
  /** Only if the filter leaves some of its reports out. Otherwise the cause's own row has them. */
  subjects?: string[];
}

interface Axis {
  start: number;
  step: number;
  length: number;
}

interface Hours {
  fingerprint: string;
  /** `STEP:COUNT,…` */
  steps: string;
}

const STEP_MINUTES = [1, 2, 5, 15, 30, 60, 180, 360, 720, 1440];
const MAX_STEPS = 32;
const MAX_SHARES = 50;

/** The figures of each head that has reports, over those that match the filter. `heads` is by member. */
export async function figuresOf(
  store: Store,
  filter: Filter,
  heads: Map<string, string>,
  plan: Plan,
  signal?: AbortSignal,
): Promise<Map<string, Figures>> {
  const fingerprints = [...heads.keys()];
  const headOf = ({ fingerprint }: { fingerprint: string }): string => heads.get(fingerprint) ?? fingerprint;
  const sums = new Sums(axisOf(filter, Date.now()), headOf);
  const where = matching({ fingerprint: fingerprints });
  const totals = await store.db.selectFrom("inbox_cause_totals").selectAll().where(where).execute();

  if (!isNarrowed(filter)) {
    for (const row of totals) sums.add(row);
    for (const row of await hoursOf(store, "inbox_cause_hours", where, sums.axis)) sums.addHours(row);
    const rankingsOf = await storedRankings(store, fingerprints, MAX_SHARES);
    const merged = await mergedRankings(store, heads, MAX_SHARES);
    return sums.toFigures((fingerprint) => merged.get(fingerprint) ?? rankingsOf(fingerprint));
  }

  const shares = new ShareCounter();
  const own = { ...filter, fingerprint: fingerprints };
  const facets = needsReports(filter)
    ? facetsFound(store, own, plan, sums, signal)
    : facetsCounted(store, own, sums, signal);
  for await (const rows of facets) {
    for (const row of rows) {
      shares.add(headOf(row), row);
      sums.add(row);
    }
  }
  const figures = sums.toFigures(
    (fingerprint) => shares.rankings(fingerprint, MAX_SHARES),
    shares.overflowed,
  );
  const narrowed = new Map<string, Figures>();
  for (const [head, members] of groupBy(totals, headOf)) {
    const last_seen = Math.max(...members.map((member) => member.last_seen));
    const found = figures.get(head) ?? noFigures({ fingerprint: head, last_seen }, filter);
    figures.set(head, found);
    found.firstEver = Math.min(...members.map(({ first_seen }) => first_seen));
    if (found.count < failuresIn(members)) narrowed.set(head, found);
  }
  const matches = [...sums.members.values()].filter((member) => narrowed.has(headOf(member)));
  const subjects = await latestSubjects(store, filter, matches, headOf, signal);
  for (const [head, found] of narrowed) found.subjects = subjects.get(head) ?? [];
  return figures;
}

/** From the running totals. It also adds the trends to `sums`. */
async function* facetsCounted(
  store: Store,
  { fingerprint, ...filter }: Filter,
  sums: Sums,
  signal?: AbortSignal,
): AsyncGenerator<FacetTotal[]> {
  const where = matching(filter);
  for await (const slice of slicesOf(store, "inbox_facet_totals", fingerprint, signal))
    yield store.db.selectFrom("inbox_facet_totals").selectAll().where(slice).where(where).execute();
  for await (const slice of slicesOf(store, "inbox_facet_hours", fingerprint, signal)) {
    for (const row of await hoursOf(store, "inbox_facet_hours", sql`${slice} and ${where}`, sums.axis))
      sums.addHours(row);
  }
}

/** From the reports, but for the causes that the plan has `whole`. It also adds the trends to `sums`. */
async function* facetsFound(
  store: Store,
  filter: Filter & { fingerprint: string[] },
  { whole, leads }: Plan,
  sums: Sums,
  signal?: AbortSignal,
): AsyncGenerator<FacetTotal[]> {
  const { start, step } = sums.axis;
  const counted = filter.fingerprint.filter((fingerprint) => whole.has(fingerprint));
  const unread = filter.fingerprint.filter((fingerprint) => !whole.has(fingerprint));
  if (counted.length > 0) {
    const facets = counted.flatMap((fingerprint) => whole.get(fingerprint) ?? []);
    yield facets;
    const keys = new Set(facets.map(facetKey));
    for await (const slice of slicesOf(store, "inbox_facet_hours", counted, signal)) {
      for (const row of await hoursOf<keyof Facet>(store, "inbox_facet_hours", slice, sums.axis, FACET))
        if (keys.has(facetKey(row))) sums.addHours(row);
    }
  }
  if (unread.length === 0) return;
  for await (const stretch of stretchesOf(store, { ...filter, fingerprint: unread }, leads, signal)) {
    const { rows } = await sql<FacetTotal & { step: number }>`
      select fingerprint, source, environment, phase, fault,
        case when time < ${start} then -1 else (time - ${start}) / ${step} end as step,
        sum(count) as count, min(time - span) as first_seen, max(time) as last_seen
      from inbox_reports where ${matching(stretch)} group by 1, 2, 3, 4, 5, 6`.execute(store.db);
    yield rows;
    for (const row of rows) sums.addToTrend(row, row.step, row.count);
  }
}

/** One row for each cause, or each of `by`: fetching a row costs far more than adding one up. */
async function hoursOf<Column extends keyof Facet = "fingerprint">(
  { db }: Store,
  table: "inbox_cause_hours" | "inbox_facet_hours",
  where: RawBuilder<unknown>,
  { start, step }: Axis,
  by?: readonly Column[],
): Promise<(Hours & Pick<Facet, Column>)[]> {
  const key = sql.raw(by?.join() ?? "fingerprint");
  const { rows } = await sql<Hours & Pick<Facet, Column>>`
    select ${key}, string_agg(step || ':' || count, ',') as steps from (
      select ${key}, (hour - ${start}) / ${step} as step, sum(count) as count
      from ${sql.table(table)} where ${where} group by ${key}, hour having hour >= ${start}
    ) as hours group by ${key}`.execute(db);
  return rows;
}

/** The figures of a cause that has no report left, or none that matches. */
export function noFigures(
  { fingerprint, last_seen }: Pick<CauseRow, "fingerprint" | "last_seen">,
  filter: Filter = {},
): Figures {
  const rankings = byDimension(() => ({ shares: [], total: 0 }));
  const trend = emptyTrend(axisOf(filter, Date.now()));
  const times = { first_seen: last_seen, firstEver: last_seen, last_seen };
  return { fingerprint, count: 0, ...times, trend, rankings, isPartial: false };
}

/** Each cause's count, times and trend. */
class Sums {
  /** Before those that were merged are added up. */
  readonly members = new Map<string, Total>();
  private readonly trends = new Map<string, Cause["trend"]>();

  constructor(
    readonly axis: Axis,
    private readonly headOf: (member: { fingerprint: string }) => string,
  ) {}

  add(row: Total): void {
    addTo(this.members, row.fingerprint, row);
  }

  addHours(row: Hours): void {
    for (const [step, count] of row.steps.split(",").map((pair) => pair.split(":")))
      this.addToTrend(row, Number(step), Number(count));
  }

  addToTrend(member: { fingerprint: string }, step: number, count: number): void {
    const { counts } = this.trendOf(this.headOf(member));
    if (counts[step] !== undefined) counts[step] += count;
  }

  toFigures(
    rankingsOf: (fingerprint: string) => Rankings,
    partial = new Set<string>(),
  ): Map<string, Figures> {
    const figures = new Map<string, Figures>();
    const heads = new Map<string, Total>();
    for (const member of this.members.values()) addTo(heads, this.headOf(member), member);
    for (const [fingerprint, sum] of heads)
      figures.set(fingerprint, {
        ...sum,
        firstEver: sum.first_seen,
        trend: this.trendOf(fingerprint),
        rankings: rankingsOf(fingerprint),
        isPartial: partial.has(fingerprint),
      });
    return figures;
  }

  private trendOf(head: string): Cause["trend"] {
    const trend = this.trends.get(head) ?? emptyTrend(this.axis);
    this.trends.set(head, trend);
    return trend;
  }
}

function addTo(sums: Map<string, Total>, fingerprint: string, { count, first_seen, last_seen }: Total): void {
  const sum = sums.get(fingerprint) ?? { fingerprint, count: 0, first_seen, last_seen };
  sum.count += count;
  sum.first_seen = Math.min(sum.first_seen, first_seen);
  sum.last_seen = Math.max(sum.last_seen, last_seen);
  sums.set(fingerprint, sum);
}

function emptyTrend({ start, step, length }: Axis): Cause["trend"] {
  const counts = new Array<number>(length).fill(0);
  return { start: new Date(start).toISOString(), stepSeconds: step / 1000, counts };
}

/** Round steps that cover the filter's time, or else the last 24 hours. */
function axisOf({ since, until }: Filter, now: number): Axis {
  const last = Math.min((until ?? Infinity) - 1, now);
  const span = since === undefined ? 0 : Math.max(last - since, 0);
  const fitting = STEP_MINUTES.map((minutes) => minutes * 60_000).find((step) => span / step < MAX_STEPS - 1);
  const days = Math.ceil(span / (MAX_STEPS - 1) / (24 * HOUR_MS));
  const step = since === undefined ? HOUR_MS : (fitting ?? days * 24 * HOUR_MS);
  const lastStep = Math.floor(last / step);
  const firstStep = since === undefined ? lastStep + 1 - TREND_HOURS : Math.floor((last - span) / step);
  return { start: firstStep * step, step, length: lastStep - firstStep + 1 };
}

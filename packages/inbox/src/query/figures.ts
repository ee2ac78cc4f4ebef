import { type RawBuilder, sql } from "kysely";
import type { Cause } from "../answers.js";
import { HOUR_MS, TREND_HOURS } from "../store/counts.js";
import { slicesOf } from "../store/slices.js";
import type { CauseRow, Facet, Store, Total } from "../store/tables.js";
import { type Filter, isNarrowed, matching, needsReports } from "./filter.js";
import { byDimension, mergedRankings, type Rankings, ShareCounter, storedRankings } from "./shares.js";
import { stretchesOf } from "./stretches.js";

export interface Figures extends Total {
  trend: Cause["trend"];
  rankings: Rankings;
  /** Whether the rankings are of only some of the names. */
  isPartial: boolean;
}

interface Axis {
  start: number;
  step: number;
  length: number;
}

const STEP_MINUTES = [1, 2, 5, 15, 30, 60, 180, 360, 720, 1440];
const MAX_STEPS = 32;
const MAX_SHARES = 50;

/** The figures of each head that has any, over the reports that match the filter. `heads` is by member. */
export async function figuresOf(
  store: Store,
  filter: Filter,
  heads: Map<string, string>,
  signal?: AbortSignal,
): Promise<Map<string, Figures>> {
  const { db } = store;
  const fingerprints = [...heads.keys()];
  const headOf = (fingerprint: string): string => heads.get(fingerprint) ?? fingerprint;
  const sums = new Sums(axisOf(filter, Date.now()), headOf);
  const { start, step } = sums.axis;
  const addHours = async (
    table: "inbox_cause_hours" | "inbox_facet_hours",
    where: RawBuilder<unknown>,
  ): Promise<void> => {
    // One row for each cause: fetching a row costs far more than adding one up.
    const { rows } = await sql<{ fingerprint: string; steps: string }>`
      select fingerprint, string_agg(step || ':' || count, ',') as steps from (
        select fingerprint, (hour - ${start}) / ${step} as step, sum(count) as count
        from ${sql.table(table)} where ${where} group by fingerprint, hour having hour >= ${start}
      ) as hours group by fingerprint`.execute(db);
    for (const { fingerprint, steps } of rows) {
      for (const [step, count] of steps.split(",").map((pair) => pair.split(":")))
        sums.addToTrend(fingerprint, Number(step), Number(count));
    }
  };

  if (!isNarrowed(filter)) {
    const where = matching({ fingerprint: fingerprints });
    for (const row of await db.selectFrom("inbox_cause_totals").selectAll().where(where).execute())
      sums.add(row);
    await addHours("inbox_cause_hours", where);
    const rankingsOf = await storedRankings(store, fingerprints, MAX_SHARES);
    const merged = await mergedRankings(store, heads, MAX_SHARES);
    return sums.toFigures((fingerprint) => merged.get(fingerprint) ?? rankingsOf(fingerprint));
  }

  const shares = new ShareCounter();
  if (needsReports(filter)) {
    for await (const stretch of stretchesOf(store, { ...filter, fingerprint: fingerprints }, signal)) {
      const { rows } = await sql<Total & Facet & { step: number }>`
        select fingerprint, source, environment, phase, fault,
          case when time < ${start} then -1 else (time - ${start}) / ${step} end as step,
          sum(count) as count, min(time - span) as first_seen, max(time) as last_seen
        from inbox_reports where ${matching(stretch)} group by 1, 2, 3, 4, 5, 6`.execute(db);
      for (const row of rows) {
        shares.add(headOf(row.fingerprint), row);
        sums.add(row);
        sums.addToTrend(row.fingerprint, row.step, row.count);
      }
    }
  } else {
    const where = matching({ ...filter, fingerprint: undefined });
    const totals = db.selectFrom("inbox_facet_totals").selectAll();
    for await (const slice of slicesOf(store, "inbox_facet_totals", fingerprints, signal)) {
      for (const row of await totals.where(slice).where(where).execute()) {
        shares.add(headOf(row.fingerprint), row);
        sums.add(row);
      }
    }
    for await (const slice of slicesOf(store, "inbox_facet_hours", fingerprints, signal))
      await addHours("inbox_facet_hours", sql`${slice} and ${where}`);
  }
  return sums.toFigures((fingerprint) => shares.rankings(fingerprint, MAX_SHARES), shares.overflowed);
}

/** The figures of a cause that has no report left. */
export function noFigures({ fingerprint, last_seen }: CauseRow): Figures {
  const rankings = byDimension(() => ({ shares: [], total: 0 }));
  const trend = emptyTrend(axisOf({}, Date.now()));
  return { fingerprint, count: 0, first_seen: last_seen, last_seen, trend, rankings, isPartial: false };
}

/** Each cause's count, times and trend. */
class Sums {
  private readonly sums = new Map<string, Total & Pick<Figures, "trend">>();

  constructor(
    readonly axis: Axis,
    private readonly headOf: (fingerprint: string) => string,
  ) {}

  add({ fingerprint: member, count, first_seen, last_seen }: Total): void {
    const fingerprint = this.headOf(member);
    const sum = this.sums.get(fingerprint);
    if (sum) {
      sum.count += count;
      sum.first_seen = Math.min(sum.first_seen, first_seen);
      sum.last_seen = Math.max(sum.last_seen, last_seen);
      return;
    }
    this.sums.set(fingerprint, { fingerprint, count, first_seen, last_seen, trend: emptyTrend(this.axis) });
  }

  addToTrend(fingerprint: string, step: number, count: number): void {
    const counts = this.sums.get(this.headOf(fingerprint))?.trend.counts;
    if (counts?.[step] !== undefined) counts[step] += count;
  }

  toFigures(
    rankingsOf: (fingerprint: string) => Rankings,
    partial = new Set<string>(),
  ): Map<string, Figures> {
    const figures = new Map<string, Figures>();
    for (const [fingerprint, sum] of this.sums)
      figures.set(fingerprint, {
        ...sum,
        rankings: rankingsOf(fingerprint),
        isPartial: partial.has(fingerprint),
      });
    return figures;
  }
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

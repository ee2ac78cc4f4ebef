import { sql } from "kysely";
import type { Cause } from "../answers.js";
import { HOUR_MS, TREND_HOURS } from "../store/counts.js";
import type { Store, TotalRow } from "../store/tables.js";
import { type Filter, matching, needsReports } from "./filter.js";
import { stretchesOf } from "./stretches.js";

export interface Figures {
  totals: TotalRow[];
  trend: Cause["trend"];
}

interface Axis {
  start: number;
  step: number;
  length: number;
}

const STEP_MINUTES = [1, 2, 5, 15, 30, 60, 180, 360, 720, 1440];
const MAX_STEPS = 32;

/** The counts and trend of each cause, over the reports that match the filter. */
export async function figuresOf(
  store: Store,
  filter: Filter,
  fingerprints: string[],
  signal?: AbortSignal,
): Promise<Map<string, Figures>> {
  const { db } = store;
  const axis = axisOf(filter, Date.now());
  const start = new Date(axis.start).toISOString();
  const figures = new Map<string, Figures>();
  for (const fingerprint of fingerprints) {
    const counts = new Array<number>(axis.length).fill(0);
    figures.set(fingerprint, { totals: [], trend: { start, stepSeconds: axis.step / 1000, counts } });
  }
  if (fingerprints.length === 0) return figures;
  const own = { ...filter, fingerprint: fingerprints };
  const addToTrend = (fingerprint: string, step: number, count: number): void => {
    const counts = figures.get(fingerprint)?.trend.counts;
    if (counts?.[step] !== undefined) counts[step] += count;
  };

  if (needsReports(filter)) {
    for await (const stretch of stretchesOf(store, own, signal)) {
      const { rows } = await sql<TotalRow & { step: number }>`
        select fingerprint, source, environment, phase, fault,
          case when time < ${axis.start} then -1 else (time - ${axis.start}) / ${axis.step} end as step,
          sum(count) as count, min(time - span) as first_seen, max(time) as last_seen
        from inbox_reports where ${matching(stretch)} group by 1, 2, 3, 4, 5, 6`.execute(db);
      for (const row of rows) {
        figures.get(row.fingerprint)?.totals.push(row);
        addToTrend(row.fingerprint, row.step, row.count);
      }
    }
    return figures;
  }

  const where = matching(own);
  for (const row of await db.selectFrom("inbox_totals").selectAll().where(where).execute()) {
    figures.get(row.fingerprint)?.totals.push(row);
  }
  // One row for each cause: fetching a row costs far more than adding one up.
  const { rows } = await sql<{ fingerprint: string; steps: string }>`
    select fingerprint, string_agg(step || ':' || count, ',') as steps from (
      select fingerprint, (hour - ${axis.start}) / ${axis.step} as step, sum(count) as count
      from inbox_hours where ${where} and hour >= ${axis.start} group by fingerprint, hour
    ) as hours group by fingerprint`.execute(db);
  for (const { fingerprint, steps } of rows) {
    for (const pair of steps.split(",")) {
      const [step, count] = pair.split(":");
      addToTrend(fingerprint, Number(step), Number(count));
    }
  }
  return figures;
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

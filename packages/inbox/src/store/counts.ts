import { sql } from "kysely";
import {
  chunks,
  FACET,
  type Facet,
  type HourRow,
  type Queries,
  type ReportRow,
  type TotalRow,
} from "./tables.js";

export const HOUR_MS = 3_600_000;
export const TREND_HOURS = 24;

type Counted = Facet & Pick<ReportRow, "count" | "time" | "span">;

/** Counts reports in (1) or out (-1) of the totals and of the hours that a trend shows. */
export async function adjustCounts(db: Queries, reports: Counted[], sign: 1 | -1): Promise<void> {
  const { totals, hours } = tally(reports, sign);
  for (const chunk of chunks(totals)) {
    await db
      .insertInto("inbox_totals")
      .values(chunk)
      .onConflict((conflict) =>
        conflict.columns(FACET).doUpdateSet({
          count: sql`inbox_totals.count + excluded.count`,
          first_seen: sql`case when excluded.first_seen < inbox_totals.first_seen
            then excluded.first_seen else inbox_totals.first_seen end`,
          last_seen: sql`case when excluded.last_seen > inbox_totals.last_seen
            then excluded.last_seen else inbox_totals.last_seen end`,
        }),
      )
      .execute();
  }
  for (const chunk of chunks(hours)) {
    await db
      .insertInto("inbox_hours")
      .values(chunk)
      .onConflict((conflict) =>
        conflict.columns(["hour", ...FACET]).doUpdateSet({ count: sql`inbox_hours.count + excluded.count` }),
      )
      .execute();
  }
}

export function failuresIn(reports: { count: number }[]): number {
  return reports.reduce((sum, { count }) => sum + count, 0);
}

/** The start of the oldest hour that a trend shows. */
export function oldestHour(now: number): number {
  return (Math.floor(now / HOUR_MS) + 1 - TREND_HOURS) * HOUR_MS;
}

function tally(reports: Counted[], sign: number): { totals: TotalRow[]; hours: HourRow[] } {
  const facets = new Map<string, { total: TotalRow; hours: Map<number, HourRow> }>();
  const oldest = oldestHour(Date.now());
  for (const { fingerprint, source, environment, phase, fault, count, time, span } of reports) {
    const key = `${fingerprint}\0${source}\0${environment}\0${phase}\0${fault}`;
    const facet = facets.get(key) ?? {
      total: { fingerprint, source, environment, phase, fault, count: 0, first_seen: time, last_seen: time },
      hours: new Map<number, HourRow>(),
    };
    facets.set(key, facet);
    const { total, hours } = facet;
    total.count += sign * count;
    total.first_seen = Math.min(total.first_seen, time - span);
    total.last_seen = Math.max(total.last_seen, time);
    if (time < oldest) continue;
    const hour = time - (time % HOUR_MS);
    const row = hours.get(hour) ?? { hour, fingerprint, source, environment, phase, fault, count: 0 };
    hours.set(hour, row);
    row.count += sign * count;
  }
  const all = [...facets.values()];
  return { totals: all.map(({ total }) => total), hours: all.flatMap(({ hours }) => [...hours.values()]) };
}

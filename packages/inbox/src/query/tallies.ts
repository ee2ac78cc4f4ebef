import { type RawBuilder, sql } from "kysely";
import { slicesOf } from "../store/slices.js";
import type { Store, Total } from "../store/tables.js";
import { matching, needsReports, type Selection } from "./filter.js";
import type { Plan } from "./plan.js";
import { stretchesOf } from "./stretches.js";

/** Some of a cause's failures that match. */
export interface Tally extends Omit<Total, "first_seen"> {
  /** How many reports were read for it: none, if it is from the running totals. */
  reports?: number;
}

/** All that matches the filter, in parts that add up. Senders are served between. */
export async function* talliesOf(
  store: Store,
  filter: Selection,
  { whole, leads }: Plan,
  signal?: AbortSignal,
): AsyncGenerator<Tally[]> {
  if (!needsReports(filter)) {
    const where = matching({ ...filter, fingerprint: undefined });
    for await (const slice of slicesOf(store, "inbox_facet_totals", filter.fingerprint, signal))
      yield byCause(
        store,
        sql`max(last_seen) as last_seen from inbox_facet_totals where ${slice} and ${where}`,
      );
    return;
  }
  yield [...whole.values()].flat();
  for await (const stretch of stretchesOf(store, filter, leads, signal)) {
    const rest = sql`max(time) as last_seen, count(*) as reports from inbox_reports where ${matching(stretch)}`;
    yield (await byCause(store, rest)).filter(({ fingerprint }) => !whole.has(fingerprint));
  }
}

async function byCause({ db }: Store, rest: RawBuilder<unknown>): Promise<Tally[]> {
  // The empty suffix keeps SQLite from walking every report in fingerprint order, to spare itself a sort.
  const query = sql<Tally>`select fingerprint || '' as fingerprint, sum(count) as count, ${rest} group by 1`;
  return (await query.execute(db)).rows;
}

import { type RawBuilder, sql } from "kysely";
import { type CauseRow, FACET, type Queries, type Store } from "../store/tables.js";
import { type CausesQuery, matching, needsReports } from "./filter.js";
import { stretchesOf } from "./stretches.js";

/** A cause, and when a report that matches the filter last showed it. */
type Found = CauseRow & { seen: number };

const HAS_STATUS = {
  open: sql`resolved_at is null`,
  resolved: sql`resolved_at is not null`,
  any: sql`1 = 1`,
};

/** A page of causes, the last seen first, and one more if there is another page. */
export function findCauses(store: Store, query: CausesQuery, signal?: AbortSignal): Promise<Found[]> {
  const isInStretches = needsReports(query) && store.dialect === "sqlite";
  return isInStretches ? findInStretches(store, query, signal) : findAtOnce(store.db, query);
}

async function findAtOnce(db: Queries, query: CausesQuery): Promise<Found[]> {
  const causes =
    needsReports(query) || FACET.some((column) => query[column])
      ? matchingCauses(query)
      : sql`select *, last_seen as seen from inbox_causes`;
  const { rows } = await sql<Found>`
    select * from (${causes}) as causes where ${HAS_STATUS[query.status ?? "any"]} and ${pastCursor(query)}
    order by seen desc, fingerprint desc limit ${query.limit + 1}`.execute(db);
  return rows;
}

async function findInStretches(store: Store, query: CausesQuery, signal?: AbortSignal): Promise<Found[]> {
  const found: Found[] = [];
  // A cause has its place where it was last seen, which may be on an earlier page.
  const placed = new Set<string>();
  for await (const stretch of stretchesOf(store, query, signal)) {
    const { rows } = await sql<Found & { past: number }>`
      select *, case when ${pastCursor(query)} then 1 else 0 end as past
      from (${matchingCauses(stretch)}) as causes where ${HAS_STATUS[query.status ?? "any"]}
      order by seen desc, fingerprint desc`.execute(store.db);
    for (const row of rows) {
      if (row.past && !placed.has(row.fingerprint)) found.push(row);
      if (found.length > query.limit) return found;
      placed.add(row.fingerprint);
    }
  }
  return found;
}

function matchingCauses(query: CausesQuery): RawBuilder<Found> {
  const [table, time] = needsReports(query) ? ["inbox_reports", "time"] : ["inbox_totals", "last_seen"];
  // The empty suffix keeps SQLite from walking every report in fingerprint order, to spare itself a sort.
  return sql`select inbox_causes.*, seen from inbox_causes join (
    select fingerprint || '' as hit, max(${sql.ref(time)}) as seen
    from ${sql.table(table)} where ${matching(query)} group by 1
  ) as hits on hit = fingerprint`;
}

function pastCursor({ cursor }: CausesQuery): RawBuilder<unknown> {
  return cursor ? sql`(seen, fingerprint) < (${cursor.time}, ${cursor.tiebreak})` : sql`1 = 1`;
}

import { type RawBuilder, type SqlBool, sql } from "kysely";
import { slicesOf } from "../store/slices.js";
import type { Store } from "../store/tables.js";
import { type CausesQuery, isNarrowed, matching, needsReports } from "./filter.js";
import { hasStatus } from "./status.js";
import { stretchesOf } from "./stretches.js";

/** A cause, and when a report that matches the filter last showed it. */
interface Found {
  fingerprint: string;
  seen: number;
}

/** A page of causes, the last seen first, and one more if there is another page. */
export async function findCauses(store: Store, query: CausesQuery, signal?: AbortSignal): Promise<Found[]> {
  if (isNarrowed(query) && store.dialect === "sqlite") return findInSteps(store, query, signal);
  const { cursor, limit } = query;
  const where = matching(query);
  const causes = isNarrowed(query)
    ? matchingCauses(query, where)
    : sql`select fingerprint, last_seen as seen from inbox_causes as cause
      where ${where} and head is null and ${hasStatus(query)}`;
  const { rows } = await sql<Found>`select * from (${causes}) as causes
    where ${cursor ? sql`(seen, fingerprint) < (${cursor.time}, ${cursor.tiebreak})` : sql`1 = 1`}
    order by seen desc, fingerprint desc limit ${limit + 1}`.execute(store.db);
  return rows;
}

async function findInSteps(store: Store, query: CausesQuery, signal?: AbortSignal): Promise<Found[]> {
  const { cursor, limit } = query;
  // A cause has its place where it was last seen, which may be on an earlier page.
  const places = new Map<string, Found>();
  const place = async (where: RawBuilder<SqlBool>): Promise<void> => {
    for (const row of (await matchingCauses(query, where).execute(store.db)).rows) {
      if (row.seen > (places.get(row.fingerprint)?.seen ?? -Infinity)) places.set(row.fingerprint, row);
    }
  };
  const pastCursor = (): Found[] =>
    [...places.values()].filter(
      (found) => !cursor || latestFirst(found, { seen: cursor.time, fingerprint: cursor.tiebreak }) > 0,
    );

  if (needsReports(query)) {
    for await (const stretch of stretchesOf(store, query, signal)) {
      if (pastCursor().filter(({ seen }) => seen >= (stretch.until ?? Infinity)).length > limit) break;
      await place(matching(stretch));
    }
  } else {
    for await (const slice of slicesOf(store, "inbox_facet_totals", query.fingerprint, signal))
      await place(sql`${slice} and ${matching({ ...query, fingerprint: undefined })}`);
  }
  return pastCursor()
    .sort(latestFirst)
    .slice(0, limit + 1);
}

function matchingCauses(query: CausesQuery, where: RawBuilder<SqlBool>): RawBuilder<Found> {
  const [table, time] = needsReports(query) ? ["inbox_reports", "time"] : ["inbox_facet_totals", "last_seen"];
  // The empty suffix keeps SQLite from walking every report in fingerprint order, to spare itself a sort.
  return sql`select cause.fingerprint, max(seen) as seen from (
    select fingerprint || '' as hit, max(${sql.ref(time)}) as seen
    from ${sql.table(table)} where ${where} group by 1
  ) as hits join inbox_causes as member on member.fingerprint = hit
  join inbox_causes as cause on cause.fingerprint = coalesce(member.head, member.fingerprint)
  where ${hasStatus(query)} group by 1`;
}

function latestFirst(a: Found, b: Found): number {
  return b.seen - a.seen || Number(b.fingerprint > a.fingerprint) - Number(b.fingerprint < a.fingerprint);
}

import { setImmediate } from "node:timers/promises";
import type { Store } from "../store/tables.js";
import { type Filter, matching } from "./filter.js";

const REPORTS_AT_A_TIME = 5000;

/**
 * The filter, cut into stretches of time from the latest back. SQLite answers on the event loop, so one
 * query over every report would hold up each sender until it ended. PostgreSQL is faster in one stretch.
 */
export async function* stretchesOf<Query extends Filter & { id?: string[] }>(
  { db, dialect }: Store,
  query: Query,
  signal?: AbortSignal,
): AsyncGenerator<Query> {
  const { since } = query;
  // Only for one cause does an index give the reports in order of time.
  const fingerprint = query.fingerprint?.length === 1 ? query.fingerprint : undefined;
  let { until } = query;
  // A report is found by its id at once.
  while (dialect === "sqlite" && !query.id) {
    const oldest = await db
      .selectFrom("inbox_reports")
      .select("time")
      .where(matching({ fingerprint, since, until }))
      .orderBy("time", "desc")
      .limit(1)
      .offset(REPORTS_AT_A_TIME)
      .executeTakeFirst();
    if (!oldest) break;
    yield { ...query, since: oldest.time, until };
    until = oldest.time;
    await setImmediate(undefined, { signal });
  }
  yield { ...query, until };
}

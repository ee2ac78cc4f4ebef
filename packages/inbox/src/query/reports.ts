import { sql } from "kysely";
import type { z } from "zod";
import type { Page, StoredReport } from "../answers.js";
import type { Store } from "../store/tables.js";
import { matching, type reportsQuery } from "./filter.js";
import { stretchesOf } from "./stretches.js";

/** Latest first. */
export async function listReports(
  store: Store,
  query: z.infer<typeof reportsQuery>,
  signal: AbortSignal,
): Promise<Page<StoredReport>> {
  const { cursor, limit } = query;
  let select = store.db
    .selectFrom("inbox_reports")
    .select(["seq", "time", "received", "fingerprint", "report"])
    .orderBy("time", "desc")
    .orderBy("seq", "desc");
  let { until } = query;
  if (cursor) {
    until = Math.min(until ?? Infinity, cursor.time + 1);
    select = select.where(sql<boolean>`(time < ${cursor.time} or seq < ${Number(cursor.tiebreak)})`);
  }
  const rows = [];
  for await (const stretch of stretchesOf(store, { ...query, until }, signal)) {
    const missing: number = limit + 1 - rows.length;
    rows.push(...(await select.where(matching(stretch)).limit(missing).execute()));
    if (rows.length > limit) break;
  }
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    results: rows.slice(0, limit).map(({ report, fingerprint, received }) => ({
      ...JSON.parse(report),
      fingerprint,
      received: new Date(received).toISOString(),
    })),
    next: last ? `${last.time}_${last.seq}` : null,
  };
}

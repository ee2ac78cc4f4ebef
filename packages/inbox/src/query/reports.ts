import { sql } from "kysely";
import type { z } from "zod";
import type { Page, StoredReport } from "../answers.js";
import type { Queries } from "../store/tables.js";
import { matching, type reportsQuery } from "./filter.js";

/** Latest first. */
export async function listReports(
  db: Queries,
  query: z.infer<typeof reportsQuery>,
): Promise<Page<StoredReport>> {
  const { cursor, limit } = query;
  let select = db
    .selectFrom("inbox_reports")
    .select(["seq", "time", "received", "fingerprint", "report"])
    .where(matching(query))
    .orderBy("time", "desc")
    .orderBy("seq", "desc")
    .limit(limit + 1);
  if (cursor) {
    select = select.where(
      sql<boolean>`time <= ${cursor.time} and (time < ${cursor.time} or seq < ${Number(cursor.tiebreak)})`,
    );
  }
  const rows = await select.execute();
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

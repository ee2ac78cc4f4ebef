import { sql } from "kysely";
import type { z } from "zod";
import type { Page, StoredChange } from "../answers.js";
import type { Store } from "../store/tables.js";
import { type changesQuery, MAX_COUNTED, matching } from "./filter.js";

/** Latest first. */
export async function listChanges(
  { db }: Store,
  query: z.infer<typeof changesQuery>,
): Promise<Page<StoredChange>> {
  // A report's subject is also looked for among its samples, which a change has none of.
  const { subject, cursor, limit, ...filter } = query;
  let select = db
    .selectFrom("inbox_events")
    // Written out, as a parameter would not match the index.
    .where(sql<boolean>`kind = 'change'`)
    .where(matching(filter));
  if (subject) select = select.where("subject", "in", subject);
  const { counted } = await db
    .selectFrom(
      select
        .select("seq")
        .limit(MAX_COUNTED + 1)
        .as("changes"),
    )
    .select(sql<number>`count(*)`.as("counted"))
    .executeTakeFirstOrThrow();
  if (cursor) select = select.where(sql<boolean>`(time, seq) < (${cursor.time}, ${cursor.seq})`);
  const rows = await select
    .select(["seq", "time", "received", "event"])
    .orderBy("time", "desc")
    .orderBy("seq", "desc")
    .limit(limit + 1)
    .execute();
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    results: rows
      .slice(0, limit)
      .map(({ event, received }) => ({ ...JSON.parse(event), received: new Date(received).toISOString() })),
    next: last ? `${last.time}_${last.seq}` : null,
    total: Math.min(counted, MAX_COUNTED),
    partial: counted > MAX_COUNTED,
  };
}

import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import type { z } from "zod";
import type { Page, StoredReport } from "../answers.js";
import { failuresIn } from "../store/counts.js";
import { chunks, type Store } from "../store/tables.js";
import { isNarrowed, MAX_COUNTED, matching, type reportsQuery, type Selection } from "./filter.js";
import { withMembers } from "./members.js";
import { allLeads, type Plan, planSearch } from "./plan.js";
import { stretchesOf } from "./stretches.js";
import { talliesOf } from "./tallies.js";

const MAX_PAGE_CHARACTERS = 8 * 2 ** 20;
const CAUSE = sql<string>`coalesce((
  select head from inbox_causes where inbox_causes.fingerprint = inbox_reports.fingerprint
), fingerprint)`.as("fingerprint");

/** Latest first. A page of large reports ends before its limit. */
export async function listReports(
  store: Store,
  asked: z.infer<typeof reportsQuery>,
  signal: AbortSignal,
): Promise<Page<StoredReport>> {
  const query = await withMembers(store, asked);
  const { cursor, limit } = query;
  const latestFirst = store.db.selectFrom("inbox_reports").orderBy("time", "desc").orderBy("seq", "desc");
  let select = latestFirst.select(["seq", "time", "count"]);
  let { until } = query;
  if (cursor) {
    until = Math.min(until ?? Infinity, cursor.time + 1);
    select = select.where(sql<boolean>`(time < ${cursor.time} or seq < ${cursor.seq})`);
  }
  const plan = await planSearch(store, query, signal);
  const rows: { seq: number; time: number; count: number }[] = [];
  for await (const stretch of stretchesOf(store, { ...query, until }, allLeads(plan), signal)) {
    const missing: number = limit + 1 - rows.length;
    rows.push(...(await select.where(matching(stretch)).limit(missing).execute()));
    if (rows.length > limit) break;
  }

  const results: StoredReport[] = [];
  let characters = 0;
  let last: (typeof rows)[number] | undefined;
  for (const chunk of chunks(rows.slice(0, limit), 25)) {
    const seqs = chunk.map(({ seq }) => seq);
    const whole = latestFirst.select(["received", "report", CAUSE]).where("seq", "in", seqs);
    for (const { report, fingerprint, received } of await whole.execute()) {
      characters += report.length;
      results.push({ ...JSON.parse(report), fingerprint, received: new Date(received).toISOString() });
    }
    last = chunk.at(-1);
    if (characters >= MAX_PAGE_CHARACTERS) break;
    await setImmediate(undefined, { signal });
  }
  const next = last && last !== rows.at(-1) ? `${last.time}_${last.seq}` : null;
  if (!cursor && rows.length <= limit) return { results, next, total: failuresIn(rows), partial: false };
  return { results, next, ...(await countFailures(store, query, plan, signal)) };
}

async function countFailures(
  store: Store,
  query: Selection,
  plan: Plan,
  signal: AbortSignal,
): Promise<Pick<Page<StoredReport>, "total" | "partial">> {
  if (!isNarrowed(query)) {
    const { total } = await store.db
      .selectFrom("inbox_cause_totals")
      .select(sql<number>`coalesce(sum(count), 0)`.as("total"))
      .where(matching(query))
      .executeTakeFirstOrThrow();
    return { total, partial: false };
  }
  let total = 0;
  let read = 0;
  for await (const tallies of talliesOf(store, query, plan, signal)) {
    if (read >= MAX_COUNTED && tallies.length > 0) return { total, partial: true };
    total += failuresIn(tallies);
    read += tallies.reduce((sum, { reports = 0 }) => sum + reports, 0);
  }
  return { total, partial: false };
}

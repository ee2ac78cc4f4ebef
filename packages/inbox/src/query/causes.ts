import type { Cause, Choices, Page, Share } from "../answers.js";
import { subjectsOf } from "../store/causes.js";
import type { CauseRow, FACET, Queries, Store, TotalRow } from "../store/tables.js";
import { type Figures, figuresOf } from "./figures.js";
import type { CausesQuery } from "./filter.js";
import { findCauses } from "./find-causes.js";

const MAX_CHOICES = 200;

/** The most recently seen first. */
export async function listCauses(
  store: Store,
  query: CausesQuery,
  signal?: AbortSignal,
): Promise<Page<Cause>> {
  const rows = await findCauses(store, query, signal);
  const shown = rows.slice(0, query.limit);
  const last = rows.length > shown.length ? shown.at(-1) : undefined;
  const figures = await figuresOf(
    store,
    query,
    shown.map(({ fingerprint }) => fingerprint),
    signal,
  );
  return {
    results: shown.flatMap((row) => {
      // Retention may have removed it between the two queries.
      const own = figures.get(row.fingerprint);
      return own?.totals.length ? [describe(row, own)] : [];
    }),
    next: last ? `${last.seen}_${last.fingerprint}` : null,
  };
}

export async function listChoices(db: Queries): Promise<Choices> {
  const choices: Choices = { source: [], environment: [], phase: [], fault: [] };
  for (const column of ["source", "environment", "phase", "fault"] as const) {
    const rows = await db
      .selectFrom("inbox_totals")
      .select(column)
      .distinct()
      .where(column, "!=", "")
      .orderBy(column)
      .limit(MAX_CHOICES)
      .execute();
    choices[column] = rows.map((row) => row[column]);
  }
  return choices;
}

function describe(row: CauseRow, { totals, trend }: Figures): Cause {
  const iso = (time: number): string => new Date(time).toISOString();
  return {
    fingerprint: row.fingerprint,
    name: row.name,
    message: row.message,
    hint: row.hint,
    status: row.resolved_at === null ? "open" : "resolved",
    resolvedAt: row.resolved_at === null ? null : iso(row.resolved_at),
    reopenedAt: row.reopened_at === null ? null : iso(row.reopened_at),
    count: totals.reduce((sum, { count }) => sum + count, 0),
    firstSeen: iso(totals.reduce((first, total) => Math.min(first, total.first_seen), Infinity)),
    lastSeen: iso(totals.reduce((last, total) => Math.max(last, total.last_seen), -Infinity)),
    sources: shares(totals, "source"),
    environments: shares(totals, "environment"),
    phases: shares(totals, "phase"),
    faults: shares(totals, "fault"),
    subjects: subjectsOf(row),
    trend,
  };
}

function shares(totals: TotalRow[], column: (typeof FACET)[number]): Share[] {
  const counts = new Map<string, number>();
  for (const total of totals) {
    if (total[column]) counts.set(total[column], (counts.get(total[column]) ?? 0) + total.count);
  }
  return [...counts]
    .map(([name, count]) => ({ name, count }))
    .sort((a, b) => b.count - a.count || (a.name < b.name ? -1 : 1));
}

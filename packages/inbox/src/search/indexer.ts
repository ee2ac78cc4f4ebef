// Indexes reports after they are stored, so that no sender waits for it.
import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import { insertRows } from "../store/rows.js";
import type { CommonWords } from "../store/search-tables.js";
import { chunks, FACET, type Store, write } from "../store/tables.js";
import { entriesFor, facetKey, type ReportText } from "./entries.js";
import { rewordOutdated } from "./outdated.js";
import { readProgress } from "./progress.js";
import { Turns } from "./turns.js";

/** Fewer are left for a search to read, as entries of a report or two would make the index large and slow. */
export const BLOCK_REPORTS = 5000;
const BLOCK_CHARACTERS = 16 * 2 ** 20;
const STEP_REPORTS = 250;
const STEP_CHARACTERS = 2 ** 17;
const ENTRY = ["since", "until", "last_seq", "words"] as const;
const CHANGING = [...ENTRY, "shrunk_seq"] as const;

/** Indexes every full block. It may be killed at any point, and other replicas may do the same meanwhile. */
export async function updateIndex(
  store: Store,
  signal: AbortSignal,
  blockReports = BLOCK_REPORTS,
): Promise<void> {
  const turns = new Turns(signal);
  // Read first, so that nothing is written when there is nothing to do.
  while (!signal.aborted) {
    const { outdated, first, last, restarts } = await readProgress(store.db);
    const end = first + blockReports - 1;
    if (outdated > 0) await turns.take(() => write(store, rewordOutdated));
    else if (end <= last) await indexBlock(store, { first, end, restarts }, turns);
    else return;
  }
}

async function indexBlock(
  store: Store,
  { first, end, restarts }: { first: number; end: number; restarts: number },
  turns: Turns,
): Promise<void> {
  const reports: ReportText[] = [];
  let upTo = first - 1;
  for (let characters = 0; upTo < end && characters < BLOCK_CHARACTERS; ) {
    const next = store.db
      .selectFrom("inbox_reports")
      .select(["seq", "time", "words", ...FACET])
      .where("seq", ">", upTo);
    upTo = Math.min(upTo + STEP_REPORTS, end);
    const rows = await turns.take(() => next.where("seq", "<=", upTo).orderBy("seq").execute());
    if (!rows) return;
    reports.push(...rows);
    characters += rows.reduce((sum, { words }) => sum + words.length, 0);
  }
  for (const step of stepsOf(reports)) {
    const goesOn = await turns.take(() =>
      write(store, async (tx) => {
        const now = await readProgress(tx.db);
        const isWanted = now.restarts === restarts && now.indexed < upTo;
        if (isWanted) await addReports(tx, step);
        return isWanted;
      }),
    );
    if (!goesOn) return;
  }
  await write(store, ({ db }) =>
    db
      .updateTable("inbox_search_progress")
      .set({ indexed: upTo })
      .where("restarts", "=", restarts)
      .where("indexed", "<", upTo)
      .execute(),
  );
}

/** As much as one transaction takes, with each cause's reports together. */
function* stepsOf(reports: ReportText[]): Generator<ReportText[]> {
  let step: ReportText[] = [];
  let characters = 0;
  for (const report of [...groupBy(reports, ({ fingerprint }) => fingerprint).values()].flat()) {
    characters += report.words.length;
    if (step.push(report) < STEP_REPORTS && characters < STEP_CHARACTERS) continue;
    yield step;
    step = [];
    characters = 0;
  }
  if (step.length > 0) yield step;
}

async function addReports(tx: Store, reports: ReportText[]): Promise<void> {
  const facets = [...groupBy(reports, facetKey).values()].map(
    ([facet]) => sql`(${sql.join(FACET.map((column) => facet[column]))})`,
  );
  const columns = sql.raw(FACET.join());
  const stored = await sql<CommonWords>`with facets(${columns}) as (values ${sql.join(facets)})
    select * from facets join inbox_search_common using (${columns})`.execute(tx.db);
  const { common, entries } = entriesFor(reports, stored.rows);
  const tail = `on conflict (${FACET}) do update set ${CHANGING.map((name) => `${name} = excluded.${name}`)}`;
  for (const chunk of chunks(common))
    await insertRows(tx, { table: "inbox_search_common", columns: [...FACET, ...CHANGING], tail }, chunk);
  for (const chunk of chunks(entries))
    await insertRows(
      tx,
      { table: "inbox_search_entries", columns: ["fingerprint", ...ENTRY], tail: "" },
      chunk,
    );
}

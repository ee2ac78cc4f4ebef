// Asks the index how a filter can be answered without reading every report.
import { setImmediate } from "node:timers/promises";
import { groupBy } from "@failform/runtime/group-by";
import { type RawBuilder, type SqlBool, sql } from "kysely";
import { facetKey } from "../search/entries.js";
import { BLOCK_REPORTS } from "../search/indexer.js";
import { type Lead, lookUp } from "../search/look-up.js";
import { readProgress } from "../search/progress.js";
import { holdsAll, wordsAskedFor, wordsIn } from "../search/words.js";
import { ROWS_AT_A_TIME, slicesOf } from "../store/slices.js";
import { FACET, type Facet, type Store, type Total } from "../store/tables.js";
import { matching, needsReports, type Selection } from "./filter.js";

export type FacetTotal = Total & Facet;

export interface Plan {
  /** By cause, the facets whose reports all match. No other report of such a cause does. */
  whole: Map<string, FacetTotal[]>;
  /** Where the matches of all other causes are. Undefined if they may be anywhere. */
  leads?: Lead[];
}

/** What the index knows of the reports up to `indexed`. `whole` is by facet. */
interface Findings {
  whole: Map<string, FacetTotal>;
  leads: Lead[];
}

interface Question {
  words: string[];
  /** The part of the filter that facets can answer. */
  facets: Selection;
  indexed: number;
  signal?: AbortSignal;
}

const MAX_LOOK_UPS = 4;
// While the index is further behind, a search does better without it.
const MAX_TAIL = 20 * BLOCK_REPORTS;
const MAX_NAMED_CAUSES = 100;
const COLUMNS = sql.raw(FACET.join());

export async function planSearch(store: Store, filter: Selection, signal?: AbortSignal): Promise<Plan> {
  const { fingerprint, source, environment, phase, fault, subject, id, q } = filter;
  // A subject is in its report's text too.
  const ofSubject = subject?.length === 1 ? wordsIn(subject.join().toLowerCase()) : [];
  const words = [...wordsAskedFor(q), ...ofSubject.slice(0, MAX_LOOK_UPS)];
  if (words.length === 0 || id) return { whole: new Map() };
  const { indexed, first, last } = await readProgress(store.db);
  if (indexed === 0 || last - first > MAX_TAIL) return { whole: new Map() };

  const facets = { fingerprint, source, environment, phase, fault };
  const question = { words, facets, indexed: first - 1, signal };
  const findings = await askIndex(store, question);
  // After the totals were read, so that every report that they count is checked.
  await addTail(store, question, findings);

  const { leads } = findings;
  const areRead = new Set(leads.map((lead) => lead.fingerprint));
  const whole = groupBy(findings.whole.values(), (facet) => facet.fingerprint);
  const totalsCanAnswer = !needsReports({ ...filter, q: undefined });
  for (const [cause, totals] of whole) {
    if (totalsCanAnswer && !areRead.has(cause)) continue;
    whole.delete(cause);
    for (const facet of totals) leads.push(allOf(facet));
  }
  return { whole, leads };
}

/** Where all matches are, for those who need the reports themselves. */
export function allLeads({ whole, leads }: Plan): Lead[] | undefined {
  return leads?.concat([...whole.values()].flat().map(allOf));
}

async function askIndex(store: Store, { words, facets, indexed, signal }: Question): Promise<Findings> {
  const entries = new Map<string, Map<string, Lead[]>>();
  for (const word of words.toSorted((a, b) => b.length - a.length).slice(0, MAX_LOOK_UPS)) {
    const found = await lookUp(store, word);
    if (found) entries.set(word, found);
    await setImmediate(undefined, { signal });
  }
  const causes = new Set([...entries.values()].flatMap((found) => [...found.keys()]));
  // Words that it has lost since may be in an entry that came too late for the look-ups.
  const hasShrunk = sql<SqlBool>`shrunk_seq > ${indexed}`;
  const mayMatch = sql`(${isAmong([...causes])} or ${hasShrunk} or ${holdsAll([...entries.keys()])})`;
  const commonOnes = [sql`''`, ...[...entries.keys()].map((word) => sql`${oneIf(holdsAll([word]))}`)];
  const ownFacets = matching({ ...facets, fingerprint: undefined });

  const whole = new Map<string, FacetTotal>();
  const leads = new Set<Lead[]>();
  for await (const slice of slicesOf(store, "inbox_facet_totals", facets.fingerprint, signal)) {
    const { rows } = await sql<FacetTotal & { all: number; shrunk: number; common: string }>`
      select ${COLUMNS}, count, first_seen, last_seen, ${oneIf(holdsAll(words))} as "all",
        ${oneIf(hasShrunk)} as shrunk, ${sql.join(commonOnes, sql` || `)} as common
      from inbox_facet_totals join inbox_search_common using (${COLUMNS})
      where ${slice} and ${ownFacets} and ${mayMatch}`.execute(store.db);
    for (const row of rows) {
      const uncommon = [...entries.values()].filter((_, index) => row.common[index] === "0");
      // Any word that is not common to the facet says where its matches must be. The rarest says it best.
      const [fewest] = uncommon
        .map((found) => found.get(row.fingerprint) ?? [])
        .sort((a, b) => a.length - b.length);
      if (row.all) whole.set(facetKey(row), row);
      else leads.add(fewest && !row.shrunk ? fewest : [allOf(row)]);
    }
  }
  return { whole, leads: [...leads].flat() };
}

/** Reads the reports that are not indexed yet. */
async function addTail(
  { db, dialect }: Store,
  { words, facets, indexed, signal }: Question,
  { whole, leads }: Findings,
): Promise<void> {
  const causes = [...new Set([...whole.values()].map(({ fingerprint }) => fingerprint))];
  const matters =
    causes.length > MAX_NAMED_CAUSES ? sql`1 = 1` : sql`(${isAmong(causes)} or ${holdsAll(words)})`;
  const { last } = await readProgress(db);
  for (let after = indexed; after < last; after += ROWS_AT_A_TIME[dialect]) {
    const { rows } = await sql<Lead & Facet & { all: number; any: number }>`
      select ${COLUMNS}, min(holds) as "all", max(holds) as "any",
        min(case when holds = 1 then time end) as since, max(case when holds = 1 then time end) + 1 as until
      from (
        select ${COLUMNS}, time, ${oneIf(holdsAll(words))} as holds
        from inbox_reports ${sql.raw(dialect === "sqlite" ? "not indexed" : "")}
        where seq > ${after} and seq <= ${after + ROWS_AT_A_TIME[dialect]} and ${matching(facets)} and ${matters}
      ) as tail group by ${COLUMNS}`.execute(db);
    for (const row of rows) {
      const total = whole.get(facetKey(row));
      if (total && row.all) continue;
      if (total) leads.push(allOf(total));
      if (row.any) leads.push(row);
      whole.delete(facetKey(row));
    }
    await setImmediate(undefined, { signal });
  }
}

function allOf({ fingerprint, first_seen, last_seen }: Total): Lead {
  return { fingerprint, since: first_seen, until: last_seen + 1 };
}

function isAmong(causes: string[]): RawBuilder<SqlBool> {
  return causes.length === 0 ? sql`1 = 0` : matching({ fingerprint: causes });
}

function oneIf(condition: RawBuilder<SqlBool>): RawBuilder<number> {
  return sql`case when ${condition} then 1 else 0 end`;
}

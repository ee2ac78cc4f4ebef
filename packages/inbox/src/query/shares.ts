import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import type { Share } from "../answers.js";
import { DIMENSIONS, type Dimension, type Facet, type Store } from "../store/tables.js";

/** The most frequent names, and how many names there are in all. */
interface Ranking {
  shares: Share[];
  total: number;
}

export type Rankings = Record<Dimension, Ranking>;

const AS_JSON = {
  sqlite: sql`json_group_array(json_object('name', name, 'count', count))`,
  postgres: sql`json_agg(top)::text`,
};

// A search holds the names that it meets in memory. Past this, only a list that is still short gains any.
const MAX_NAMES = 250_000;
const SHORT_LIST = 100;

/** From the running totals, at a cost that does not grow with the number of names. */
export async function storedRankings(
  { db, dialect }: Store,
  fingerprints: string[],
  limit: number,
): Promise<(fingerprint: string) => Rankings> {
  const { rows } = await sql<{ fingerprint: string; dimension: Dimension; count: number; shares: string }>`
    select fingerprint, dimension, count, (
      select ${AS_JSON[dialect]} from (
        select name, count from inbox_cause_shares
        where fingerprint = inbox_share_counts.fingerprint and dimension = inbox_share_counts.dimension
        order by count desc, name limit ${limit}
      ) as top
    ) as shares from inbox_share_counts where fingerprint in (${sql.join(fingerprints)})`.execute(db);
  const lists = new Map(rows.map((row) => [`${row.dimension} ${row.fingerprint}`, row]));
  return (fingerprint) =>
    byDimension((dimension) => {
      const { count = 0, shares = "[]" } = lists.get(`${dimension} ${fingerprint}`) ?? {};
      return { shares: mostFrequent(JSON.parse(shares), limit), total: count };
    });
}

/** The same for the heads that others were merged into, whose names have to be added up. `heads` is by member. */
export async function mergedRankings(
  { db }: Store,
  heads: Map<string, string>,
  limit: number,
): Promise<Map<string, Rankings>> {
  const rankings = new Map<string, Rankings>();
  for (const [head = "", members] of groupBy([...heads.keys()], (member) => heads.get(member))) {
    if (members.length === 1) continue;
    const { rows } = await sql<Share & { dimension: Dimension; total: number }>`select * from (
      select dimension, name, sum(count) as count, count(*) over (partition by dimension) as total,
        row_number() over (partition by dimension order by sum(count) desc, name) as place
      from inbox_cause_shares where fingerprint in (${sql.join(members)}) group by dimension, name
    ) as ranked where place <= ${limit} order by place`.execute(db);
    const lists = groupBy(rows, ({ dimension }) => dimension);
    const ranking = (dimension: Dimension): Ranking => ({
      shares: lists.get(dimension)?.map(({ name, count }) => ({ name, count })) ?? [],
      total: lists.get(dimension)?.[0].total ?? 0,
    });
    rankings.set(head, byDimension(ranking));
  }
  return rankings;
}

/** Adds up the names that a search meets. */
export class ShareCounter {
  /** The causes that had more names than could be told apart. */
  readonly overflowed = new Set<string>();
  private readonly causes = new Map<string, Record<Dimension, Map<string, Share>>>();

  constructor(private room = MAX_NAMES) {}

  add(cause: string, row: Facet & { count: number }): void {
    const lists = this.causes.get(cause) ?? byDimension(() => new Map<string, Share>());
    this.causes.set(cause, lists);
    for (const dimension of DIMENSIONS) {
      const name = row[dimension];
      if (!name) continue;
      const list = lists[dimension];
      const share = list.get(name);
      if (share) share.count += row.count;
      else if (this.room-- > 0 || list.size < SHORT_LIST) list.set(name, { name, count: row.count });
      else this.overflowed.add(cause);
    }
  }

  rankings(fingerprint: string, limit: number): Rankings {
    return byDimension((dimension) => {
      const list = this.causes.get(fingerprint)?.[dimension];
      return { shares: mostFrequent(list?.values() ?? [], limit), total: list?.size ?? 0 };
    });
  }
}

export function byDimension<Value>(of: (dimension: Dimension) => Value): Record<Dimension, Value> {
  return { source: of("source"), environment: of("environment"), phase: of("phase"), fault: of("fault") };
}

/** Without sorting them all, which senders would wait for. */
export function mostFrequent(shares: Iterable<Share>, limit: number): Share[] {
  const compare = (a: Share, b: Share): number => b.count - a.count || (a.name < b.name ? -1 : 1);
  let top: Share[] = [];
  let last: Share | undefined;
  for (const share of shares) {
    if (last && compare(share, last) > 0) continue;
    if (top.push(share) < 2 * limit) continue;
    top = top.sort(compare).slice(0, limit);
    last = top.at(-1);
  }
  return top.sort(compare).slice(0, limit);
}

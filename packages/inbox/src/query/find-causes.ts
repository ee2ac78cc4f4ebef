import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import type { Page } from "../answers.js";
import { chunks, type Store } from "../store/tables.js";
import { badnessOf } from "./badness.js";
import { type CausesQuery, causesCursor, isNarrowed, matching } from "./filter.js";
import type { Plan } from "./plan.js";
import { hasStatus } from "./status.js";
import { talliesOf } from "./tallies.js";

/** A cause, and what it is sorted by: when a report that matches last showed it, how many failures do, or how bad it is. */
interface Found {
  fingerprint: string;
  rank: number;
}

/** A page and one more, if there is another, and how many there are on all pages. */
interface Ranked {
  found: Found[];
  total: number;
}

const CAUSES_AT_A_TIME = 1000;

/** A page of the fingerprints of heads. */
export async function findCauses(
  store: Store,
  query: CausesQuery,
  plan: Plan,
  signal?: AbortSignal,
): Promise<Page<string>> {
  const { found, total } = await (isNarrowed(query) || query.sort === "worst"
    ? rankMatches(store, query, plan, signal)
    : rankAll(store, query));
  const last = found.length > query.limit ? found[query.limit - 1] : undefined;
  return {
    results: found.slice(0, query.limit).map(({ fingerprint }) => fingerprint),
    next: last ? causesCursor(query.sort, last.rank, last.fingerprint) : null,
    total,
    partial: false,
  };
}

async function rankAll({ db }: Store, query: CausesQuery): Promise<Ranked> {
  const { cursor, limit, sort } = query;
  const heads = sql`inbox_causes as cause where ${matching(query)} and head is null and ${hasStatus(query)}`;
  const failures = sql`coalesce((select count from inbox_cause_totals where fingerprint = cause.fingerprint), 0)
    + coalesce((
      select sum(count) from inbox_causes as member join inbox_cause_totals using (fingerprint)
      where member.head = cause.fingerprint
    ), 0)`;
  const page = await sql<Found>`select * from (
      select fingerprint, ${sort === "count" ? failures : sql`last_seen`} as rank from ${heads}
    ) as causes
    where ${cursor ? sql`(rank, fingerprint) < (${cursor.rank}, ${cursor.fingerprint})` : sql`1 = 1`}
    order by rank desc, fingerprint desc limit ${limit + 1}`.execute(db);
  const all = await sql<{ total: number }>`select count(*) as total from ${heads}`.execute(db);
  return { found: page.rows, total: all.rows[0]?.total ?? 0 };
}

async function rankMatches(
  store: Store,
  query: CausesQuery,
  plan: Plan,
  signal?: AbortSignal,
): Promise<Ranked> {
  const { cursor, limit, sort } = query;
  const add = (ranks: Map<string, number>, fingerprint: string, rank: number): void => {
    const before = ranks.get(fingerprint);
    if (before === undefined) ranks.set(fingerprint, rank);
    else ranks.set(fingerprint, sort === "seen" ? Math.max(before, rank) : before + rank);
  };
  const members = new Map<string, number>();
  for await (const tallies of talliesOf(store, query, plan, signal)) {
    for (const { fingerprint, count, last_seen } of tallies)
      add(members, fingerprint, sort === "count" ? count : last_seen);
  }
  if (sort === "worst") {
    const badness = await badnessOf(store, query, signal);
    for (const fingerprint of members.keys()) members.set(fingerprint, badness.get(fingerprint) ?? 0);
  }
  const heads = new Map<string, number>();
  for (const chunk of chunks([...members.keys()], CAUSES_AT_A_TIME)) {
    const { rows } = await sql<{ own: string; head: string }>`
      select member.fingerprint as own, cause.fingerprint as head from inbox_causes as member
      join inbox_causes as cause on cause.fingerprint = coalesce(member.head, member.fingerprint)
      where member.fingerprint in (${sql.join(chunk)}) and ${hasStatus(query)}`.execute(store.db);
    for (const { own, head } of rows) add(heads, head, members.get(own) ?? 0);
    await setImmediate(undefined, { signal });
  }
  const found = [...heads]
    .map(([fingerprint, rank]) => ({ fingerprint, rank }))
    .filter((cause) => !cursor || highestFirst(cause, cursor) > 0);
  return { found: found.sort(highestFirst).slice(0, limit + 1), total: heads.size };
}

function highestFirst(a: Found, b: Found): number {
  return b.rank - a.rank || Number(b.fingerprint > a.fingerprint) - Number(b.fingerprint < a.fingerprint);
}

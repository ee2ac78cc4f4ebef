// What a cause waits for. Failures count from when their episode was last settled.
import { type RawBuilder, type SqlBool, sql } from "kysely";
import type { Queries } from "./tables.js";

/** A condition on `episode`: something that it hit until then would say so if it had recovered, and has not. */
export function isKnownToFail(until: number): RawBuilder<SqlBool> {
  return sql`exists (select 1 from inbox_hits as hit
    where hit.fingerprint = episode.fingerprint and hit.environment = episode.environment and hit.subject != ''
      and hit.recovered_at is null and hit.time <= ${until} and hit.time > coalesce(episode.settled_at, hit.time - 1)
      and exists (select 1 from inbox_recovering_sources where source = hit.source))`;
}

/** Whether anything that these episodes hit is not known to have recovered. */
export async function isOutstanding(db: Queries, episodes: RawBuilder<unknown>): Promise<boolean> {
  const { rows } =
    await sql`select 1 from ${hitsThatCount(episodes)} and hit.recovered_at is null limit 1`.execute(db);
  return rows.length > 0 || (await silentSources(db, episodes, 1)).length > 0;
}

/** What follows `from`, up to a condition that more can be added to. The hits are `hit`. */
export function hitsThatCount(episodes: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`inbox_episodes as episode cross join inbox_hits as hit
    where ${episodes} and hit.fingerprint = episode.fingerprint and hit.environment = episode.environment
      and (episode.settled_at is null or hit.time > episode.settled_at)`;
}

/** Some of the sources that they hit which have never sent a recovery, and so have no hits. */
export async function silentSources(
  db: Queries,
  episodes: RawBuilder<unknown>,
  limit: number,
): Promise<string[]> {
  const { rows } = await sql<{ source: string }>`select distinct total.source
    from inbox_episodes as episode cross join inbox_facet_totals as total
    where ${episodes} and total.fingerprint = episode.fingerprint and total.environment = episode.environment
      and (episode.settled_at is null or total.last_seen > episode.settled_at)
      and not exists (select 1 from inbox_recovering_sources where source = total.source)
    limit ${limit}`.execute(db);
  return rows.map(({ source }) => source);
}

// A plain count would put a steady trickle, or a flood in staging, above an outage.
import { sql } from "kysely";
import { isRehearsal } from "../rehearsal.js";
import { HOUR_MS } from "../store/counts.js";
import type { Place } from "../store/episodes.js";
import { slicesOf } from "../store/slices.js";
import type { Store } from "../store/tables.js";
import { type Filter, matching } from "./filter.js";

const HOURS = 12;
const REAL_WEIGHT = 10;

/** By fingerprint, its failures where it is open and not muted. A failure's weight halves with each hour. */
export async function badnessOf(
  store: Store,
  filter: Filter,
  signal?: AbortSignal,
): Promise<Map<string, number>> {
  const { source, environment, phase, fault } = filter;
  const first = (Math.floor(Date.now() / HOUR_MS) + 1 - HOURS) * HOUR_MS;
  const badness = new Map<string, number>();
  for await (const slice of slicesOf(store, "inbox_facet_hours", filter.fingerprint, signal)) {
    const { rows } = await sql<Place & { weight: number }>`select hours.* from (
        select fingerprint, environment, sum(count * (1 << cast((hour - ${first}) / ${HOUR_MS} as integer))) as weight
        from inbox_facet_hours where ${slice} and hour between ${first} and ${Date.now()}
          and ${matching({ source, environment, phase, fault })} group by 1, 2
      ) as hours
      join inbox_episodes as episode on episode.fingerprint = hours.fingerprint and episode.environment = hours.environment
      join inbox_causes as cause on cause.fingerprint = hours.fingerprint
      where episode.resolved_at is null and not exists (select 1 from inbox_mutes as mute
        where mute.fingerprint = coalesce(cause.head, cause.fingerprint)
          and (everywhere = 1 or mute.environment = hours.environment))`.execute(store.db);
    for (const row of rows) {
      const weight = row.weight * (isRehearsal(row.environment) ? 1 : REAL_WEIGHT);
      badness.set(row.fingerprint, (badness.get(row.fingerprint) ?? 0) + weight);
    }
  }
  return badness;
}

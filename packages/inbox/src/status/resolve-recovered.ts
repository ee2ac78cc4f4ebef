import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import { episodeKey, episodesOf, type Place, readEpisodes } from "../store/episodes.js";
import { headsOf } from "../store/members.js";
import { hitsThatCount, isOutstanding } from "../store/outstanding.js";
import type { Turn } from "./desk.js";
import { record, takeStock } from "./resolve.js";

/**
 * Resolves each cause there, with those merged with it, if all that it hit has recovered: as of the last to. Gives the
 * `episodeKey` of each head that it resolved somewhere.
 */
export async function resolveRecovered(turn: Turn, places: Place[]): Promise<Set<string>> {
  const resolved = new Set<string>();
  const heads = await headsOf(
    turn.db,
    places.map(({ fingerprint }) => fingerprint),
  );
  for (const group of groupBy(places, ({ fingerprint }) => heads.get(fingerprint)?.fingerprint).values()) {
    const head = heads.get(group[0].fingerprint);
    if (!head) continue;
    const over: string[] = [];
    for (const environment of new Set(group.map((place) => place.environment)))
      if (await resolveIfOver(turn, head.fingerprint, environment)) over.push(environment);
    if (over.length === 0) continue;
    await record({ ...turn, actor: null }, head, "resolved", over, "recovery");
    await takeStock(turn, head);
    for (const environment of over) resolved.add(episodeKey({ fingerprint: head.fingerprint, environment }));
  }
  return resolved;
}

async function resolveIfOver({ db }: Turn, head: string, environment: string): Promise<boolean> {
  const episodes = episodesOf(head, [environment]);
  const isOpen = (await readEpisodes(db, sql`${episodes} and resolved_at is null limit 1`)).length > 0;
  if (!isOpen || (await isOutstanding(db, episodes))) return false;
  const { rows } = await sql<{ time: number | null }>`
    select max(hit.recovered_at) as time from ${hitsThatCount(episodes)}`.execute(db);
  const time = rows[0]?.time ?? null;
  if (time === null) return false;
  await sql`update inbox_episodes as episode
    set resolved_at = ${time}, resolved_by = 'recovery', recovered_at = ${time}
    where ${episodes} and resolved_at is null`.execute(db);
  return true;
}

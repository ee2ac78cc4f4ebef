import { groupBy } from "@failform/runtime/group-by";
import { type RawBuilder, type SqlBool, sql } from "kysely";
import { failuresIn } from "./counts.js";
import { insertRows } from "./rows.js";
import { chunks, type EpisodeRow, type Queries, type Store } from "./tables.js";

/** A cause in an environment. */
export type Place = Pick<EpisodeRow, "fingerprint" | "environment">;

const CHANGING = [
  ...["began", "subjects", "last_seen", "heard", "resolved_at", "resolved_by", "reopened_at"],
  ...["count", "burst", "spike_began", "spiked_at"],
] as const;

export function episodeKey({ fingerprint, environment }: Place): string {
  return `${fingerprint} ${environment}`;
}

/** A condition on `episode`: those of this head and its members, in these environments or all. */
export function episodesOf(head: string | RawBuilder<string>, environments?: string[]): RawBuilder<SqlBool> {
  const members = sql`select ${head} union all select fingerprint from inbox_causes as member where member.head = ${head}`;
  const where = environments ? sql`and episode.environment in (${sql.join(environments)})` : sql``;
  return sql`episode.fingerprint in (${members}) ${where}`;
}

export async function readEpisodes(db: Queries, where: RawBuilder<unknown>): Promise<EpisodeRow[]> {
  return (await sql<EpisodeRow>`select * from inbox_episodes as episode where ${where}`.execute(db)).rows;
}

/** This head's episode in each of these environments, or in all, with those of its members. */
export async function readTogether(
  db: Queries,
  head: string,
  environments?: string[],
): Promise<EpisodeRow[]> {
  const episodes = await readEpisodes(db, episodesOf(head, environments));
  return [...groupBy(episodes, ({ environment }) => environment).values()].map(together);
}

/** The rows of such a table that are about these places, each once. */
export async function readAt<Row extends Place>(
  db: Queries,
  table: "inbox_episodes" | "inbox_told",
  places: Place[],
): Promise<Row[]> {
  const found: Row[] = [];
  for (const [environment, group] of groupBy(places, (place) => place.environment)) {
    for (const chunk of chunks([...new Set(group.map(({ fingerprint }) => fingerprint))], 1000)) {
      const { rows } = await sql<Row>`select * from ${sql.table(table)}
        where fingerprint in (${sql.join(chunk)}) and environment = ${environment}`.execute(db);
      found.push(...rows);
    }
  }
  return found;
}

export async function saveEpisodes(tx: Store, episodes: EpisodeRow[]): Promise<void> {
  const columns = ["fingerprint", "environment", "settled_at", ...CHANGING] as const;
  const tail = `on conflict (fingerprint, environment) do update set ${CHANGING.map((name) => `${name} = excluded.${name}`)}`;
  for (const chunk of chunks(episodes))
    await insertRows(tx, { table: "inbox_episodes", columns, tail }, chunk);
}

/** Those of merged causes in one environment, or of one cause in several, as one. */
export function together(episodes: [EpisodeRow, ...EpisodeRow[]]): EpisodeRow {
  const open = episodes.filter(({ resolved_at }) => resolved_at === null);
  const latest = (times: (number | null)[]): number | null =>
    times.reduce((last, time) => (last === null || (time ?? last) > last ? time : last));
  const lead =
    open.length > 0
      ? open.reduce((first, one) => (one.began < first.began ? one : first))
      : episodes.reduce((last, one) => (Number(one.resolved_at) > Number(last.resolved_at) ? one : last));
  return {
    ...lead,
    count: failuresIn(episodes.filter(({ resolved_at }) => resolved_at === lead.resolved_at)),
    last_seen: Number(latest(episodes.map(({ last_seen }) => last_seen))),
    reopened_at: latest(episodes.map(({ reopened_at }) => reopened_at)),
    spike_began: latest([lead, ...open].map(({ spike_began }) => spike_began)),
    spiked_at: latest([lead, ...open].map(({ spiked_at }) => spiked_at)),
  };
}

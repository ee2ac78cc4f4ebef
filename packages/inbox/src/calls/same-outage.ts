// Sentry's SDKs say "production" unless told otherwise, and most other senders say nothing. So one outage often shows both
// with an environment and without, which is no reason to call twice.
import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import { isRehearsal } from "../rehearsal.js";
import { chunks, type Queries, type Told } from "../store/tables.js";
import type { News } from "./news.js";

const TOGETHER_MS = 600_000;

/** Gives whether a destination has heard of such an outage's other half. Either all of `all` name an environment, or none does. */
export async function readOtherHalves(
  db: Queries,
  all: News[],
): Promise<(news: News, destination: string) => boolean> {
  const isOther = all[0]?.episode.environment ? sql`told.environment = ''` : sql`told.environment != ''`;
  const found: (Told & { began: number })[] = [];
  for (const chunk of chunks([...new Set(all.map(({ head }) => head.fingerprint))], 1000)) {
    const { rows } = await sql<Told & { began: number }>`select told.*, began from inbox_told as told
      join inbox_episodes as episode on episode.fingerprint = told.fingerprint and episode.environment = told.environment
      where told.fingerprint in (${sql.join(chunk)}) and ${isOther} and is_current = 1 and events like '%opened%'`.execute(
      db,
    );
    for (const row of rows) if (!isRehearsal(row.environment)) found.push(row);
  }
  const byCause = groupBy(found, ({ fingerprint }) => fingerprint);
  return ({ head, episode }, destination) =>
    !isRehearsal(episode.environment) &&
    (byCause.get(head.fingerprint) ?? []).some(
      (other) => other.destination === destination && Math.abs(other.began - episode.began) <= TOGETHER_MS,
    );
}

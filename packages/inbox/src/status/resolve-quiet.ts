// Causes that resolve because they stopped.
import { setImmediate } from "node:timers/promises";
import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import { episodesOf, type Place, readAt, readEpisodes } from "../store/episodes.js";
import { headsOf, mergedInto } from "../store/members.js";
import { isKnownToFail } from "../store/outstanding.js";
import type { EpisodeRow, Store } from "../store/tables.js";
import { type Desk, type Turn, takeTurn } from "./desk.js";
import { record, takeStock } from "./resolve.js";

const EPISODES_AT_A_TIME = 25;

/** Resolves each episode of which no report has arrived for `afterMs`. */
export async function resolveQuiet(desk: Desk, afterMs: number, signal: AbortSignal): Promise<void> {
  const quiet = ({ db }: Store): Promise<EpisodeRow[]> =>
    readEpisodes(
      db,
      sql`resolved_at is null and heard < ${Math.floor(Date.now() - afterMs)}
      and not ${isKnownToFail(Date.now())} limit ${EPISODES_AT_A_TIME}`,
    );
  while (!signal.aborted && (await quiet(desk)).length > 0) {
    // A report, or another replica, may have come between.
    await takeTurn(desk, null, async (turn) => resolveAsQuiet(turn, await quiet(turn)));
    await setImmediate();
  }
}

/** Ends the episodes whose last reports these were. Merged causes keep theirs, for the next outage. */
export async function endEmptied(turn: Turn, expired: Place[]): Promise<void> {
  const { db } = turn;
  const fingerprints = [...new Set(expired.map(({ fingerprint }) => fingerprint))];
  const emptied: EpisodeRow[] = [];
  for (const episode of await readAt<EpisodeRow>(db, "inbox_episodes", expired)) {
    const left = db
      .selectFrom("inbox_facet_totals")
      .select("count")
      .where("fingerprint", "=", episode.fingerprint);
    if (!(await left.where("environment", "=", episode.environment).limit(1).executeTakeFirst()))
      emptied.push(episode);
  }
  if (emptied.length === 0) return;
  await resolveAsQuiet(
    turn,
    emptied.filter(({ resolved_at }) => resolved_at === null),
  );
  const heads = await headsOf(db, fingerprints);
  const withMembers = new Set((await mergedInto(db, fingerprints)).map(({ head }) => head));
  for (const { fingerprint, environment } of emptied) {
    const isMerged = heads.get(fingerprint)?.fingerprint !== fingerprint || withMembers.has(fingerprint);
    for (const table of isMerged ? (["inbox_hits"] as const) : (["inbox_hits", "inbox_episodes"] as const))
      await db
        .deleteFrom(table)
        .where("fingerprint", "=", fingerprint)
        .where("environment", "=", environment)
        .execute();
  }
}

async function resolveAsQuiet(turn: Turn, episodes: EpisodeRow[]): Promise<void> {
  const { db } = turn;
  for (const { fingerprint, environment, last_seen } of episodes) {
    const resolved = db
      .updateTable("inbox_episodes")
      .set({ resolved_at: Date.now(), resolved_by: "quiet", settled_at: last_seen });
    await resolved.where("fingerprint", "=", fingerprint).where("environment", "=", environment).execute();
  }
  const heads = await headsOf(
    db,
    episodes.map(({ fingerprint }) => fingerprint),
  );
  for (const group of groupBy(episodes, ({ fingerprint }) => heads.get(fingerprint)?.fingerprint).values()) {
    const head = heads.get(group[0].fingerprint);
    if (!head) continue;
    const names = [...new Set(group.map(({ environment }) => environment))];
    const open = await readEpisodes(db, sql`${episodesOf(head.fingerprint, names)} and resolved_at is null`);
    await record(
      turn,
      head,
      "resolved",
      names.filter((name) => !open.some(({ environment }) => environment === name)),
      "quiet",
    );
    await takeStock(turn, head);
  }
}

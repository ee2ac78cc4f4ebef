// What reports do to the status of their causes.
import { groupBy } from "@failform/runtime/group-by";
import type { News } from "../calls/news.js";
import type { Arrival } from "../store/arrival.js";
import { changeCauses, type Group } from "../store/causes.js";
import { episodeKey, readAt, saveEpisodes } from "../store/episodes.js";
import { addHistory } from "../store/history.js";
import { headOf, mergedInto } from "../store/members.js";
import { addMentions, dialledMention, firstMentions, forgetBeginnings } from "../store/mentions.js";
import type { CauseRow, EpisodeRow, Queries } from "../store/tables.js";
import { advance, type Whole } from "./advance.js";
import type { Turn } from "./desk.js";

/** For reports that were just inserted. `causes` has theirs and their heads, by fingerprint. Resolves to what is to be told. */
export async function updateEpisodes(
  turn: Turn,
  arrivals: Arrival[],
  causes: Map<string, CauseRow>,
): Promise<News[]> {
  const wholes = await readWholes(turn.db, arrivals, causes);
  const news: News<Arrival>[] = [];
  for (const [whole, group] of wholes) news.push(...(await advance(turn, whole, group)));
  await saveEpisodes(
    turn,
    wholes.flatMap(([{ episodes }]) => [...episodes.values()]),
  );

  const events = news.flatMap(({ event, ...rest }) =>
    event && event !== "unmuted" ? [{ event, ...rest }] : [],
  );
  const begun = events.filter(({ event }) => event !== "spiked");
  const headsOf = (some: News[]): string[] => some.map(({ head }) => head.fingerprint);
  const wasResolved = begun.filter(({ head }) => head.resolved_at !== null);
  await changeCauses(turn.db, headsOf(wasResolved), { resolved_at: null, resolved_by: null });
  const reopened = begun.filter(({ event }) => event === "reopened");
  await changeCauses(turn.db, headsOf(reopened), { reopened_at: Date.now() });

  const firsts = begun.flatMap(({ reports, episode }) =>
    reports.slice(-1).map((last) => ({ last, episode })),
  );
  await forgetBeginnings(
    turn.db,
    firsts.map(({ last }) => last.row.fingerprint),
  );
  await addMentions(turn, [
    ...firsts.flatMap(({ last, episode }) => firstMentions(last.row.fingerprint, last, episode.began)),
    ...arrivals.flatMap(dialledMention),
  ]);
  await addHistory(
    turn,
    events.map(({ event, episode: { fingerprint, environment } }) => ({
      fingerprint,
      environment,
      action: event,
    })),
  );
  return news;
}

/** Each with its reports, the earliest first. */
async function readWholes(
  db: Queries,
  arrivals: Arrival[],
  causes: Map<string, CauseRow>,
): Promise<[Whole, Group][]> {
  const headFor = (fingerprint: string): string => causes.get(fingerprint)?.head ?? fingerprint;
  const groups = groupBy(arrivals, ({ row }) => `${headFor(row.fingerprint)} ${row.environment}`);
  const members = groupBy(await mergedInto(db, [...causes.keys()]), headOf);
  const wholes = [...groups.values()].flatMap((group) => {
    const [{ row }] = group.sort((a, b) => a.row.time - b.row.time);
    const head = causes.get(headFor(row.fingerprint));
    if (!head) return [];
    const all = [head, ...(members.get(head.fingerprint) ?? [])];
    const { environment } = row;
    return { head, environment, group, places: all.map(({ fingerprint }) => ({ fingerprint, environment })) };
  });
  const rows = await readAt<EpisodeRow>(
    db,
    "inbox_episodes",
    wholes.flatMap(({ places }) => places),
  );
  const stored = new Map(rows.map((row) => [episodeKey(row), row]));
  return wholes.map(({ head, environment, group, places }) => {
    const own = places.flatMap((place) => stored.get(episodeKey(place)) ?? []);
    return [{ head, environment, episodes: new Map(own.map((one) => [one.fingerprint, one])) }, group];
  });
}

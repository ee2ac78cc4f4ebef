// What reports do to the status of their causes.

import { roughly } from "@failform/runtime/duration";
import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import type { News } from "../calls/news.js";
import { tell } from "../calls/tell.js";
import type { Arrival } from "../store/arrival.js";
import { changeCauses, type Group } from "../store/causes.js";
import { episodeKey, episodesOf, readAt, readEpisodes, saveEpisodes, together } from "../store/episodes.js";
import { addHistory } from "../store/history.js";
import { headOf, mergedInto } from "../store/members.js";
import { addMentions, dialledMention, firstMentions, forgetBeginnings } from "../store/mentions.js";
import { isKnownToFail, isOutstanding } from "../store/outstanding.js";
import type { CauseRow, EpisodeRow, Queries } from "../store/tables.js";
import { BURST_MS, beginning, follow, type Turning } from "./course.js";
import type { Turn } from "./desk.js";

/** A head in one environment, with the episodes that it and its members have there. */
interface Whole {
  head: CauseRow;
  environment: string;
  episodes: Map<string, EpisodeRow>;
}

/** For reports that were just inserted. `causes` has theirs and their heads, by fingerprint. */
export async function updateEpisodes(
  turn: Turn,
  arrivals: Arrival[],
  causes: Map<string, CauseRow>,
): Promise<void> {
  const wholes = await readWholes(turn.db, arrivals, causes);
  const news: News<Arrival>[] = [];
  for (const [whole, group] of wholes) news.push(...(await advance(turn, whole, group, causes)));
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
  await tell(turn, news);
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

/** Brings the episodes up to date. There is no news of a cause that stays resolved. */
async function advance(
  turn: Turn,
  whole: Whole,
  group: Group,
  causes: Map<string, CauseRow>,
): Promise<News<Arrival>[]> {
  const { head, episodes } = whole;
  const before = asOne(episodes);
  const reports: Arrival[] = [];
  const turning: Turning = {};
  for (const [fingerprint, own] of groupBy(group, ({ row }) => row.fingerprint)) {
    const episode = episodes.get(fingerprint) ?? newEpisode(own, causes.get(fingerprint)?.settled_at ?? null);
    const [first, ...rest] = await thatCount(turn.db, whole, episode, own);
    if (first && episode.resolved_at !== null) {
      const reopened_at = episodes.has(fingerprint) ? first.row.received : null;
      Object.assign(episode, beginning([first, ...rest]), {
        resolved_at: null,
        resolved_by: null,
        reopened_at,
      });
    }
    episodes.set(fingerprint, episode);
    if (!first) {
      episode.last_seen = Math.max(episode.last_seen, own.at(-1)?.row.time ?? 0);
      continue;
    }
    Object.assign(turning, follow(episode, [first, ...rest], turn.quietMs));
    reports.push(first, ...rest);
  }
  const episode = asOne(episodes);
  if (!episode || reports.length === 0) return [];
  const news = { head, episode, reports: reports.sort((a, b) => a.row.time - b.row.time) };
  if (!before) return [{ ...news, event: "opened" }];
  if (before.resolved_at !== null) return [{ ...news, event: "reopened" }];

  const quietForMs = await quietBefore(turn, whole, before, news.reports, turning);
  if (quietForMs) {
    const again = reports.map(({ row }) => episodes.get(row.fingerprint)?.began ?? episode.began);
    // Merged causes that were quiet too must not date the new outage back to the last.
    const began = again.reduce((first, time) => Math.min(first, time));
    for (const one of episodes.values())
      if (one.began < began)
        Object.assign(one, { began, subjects: "[]", count: 0, burst_count: 0, spiked_at: null });
    return [
      {
        ...news,
        episode: asOne(episodes) ?? episode,
        event: "returned",
        why: `after ${roughly(quietForMs)} without a failure`,
      },
    ];
  }
  if (!turning.spike) return [news];
  const { count, usual } = turning.spike;
  const rate = usual < 1 ? "under 1" : Math.round(usual).toLocaleString("en");
  const why = `with ${count.toLocaleString("en")} failures within ${roughly(BURST_MS)}, where ${rate} is usual`;
  return [{ ...news, event: "spiked", why }];
}

function asOne(episodes: Whole["episodes"]): EpisodeRow | undefined {
  const [first, ...others] = episodes.values();
  return first && together([first, ...others]);
}

/** If a person resolved its cause everywhere, that holds here too. */
function newEpisode(group: Group, settled_at: number | null): EpisodeRow {
  const { fingerprint, environment, time, received } = group[0].row;
  const status = {
    resolved_at: settled_at,
    resolved_by: null,
    reopened_at: null,
    settled_at,
    recovered_at: null,
  };
  return { fingerprint, environment, ...beginning(group), last_seen: time, heard: received, ...status };
}

/** Those of its reports that show the episode to be open. */
async function thatCount(db: Queries, whole: Whole, episode: EpisodeRow, own: Group): Promise<Arrival[]> {
  const { resolved_at, resolved_by, settled_at } = episode;
  if (resolved_at === null) return own;
  // A report that spent the outage in a spool arrives late, and says nothing about a person's fix.
  const ended = Math.max(resolved_by === "quiet" ? -Infinity : resolved_at, settled_at ?? -Infinity);
  const later = own.filter(({ row }) => row.time > ended);
  if (later.length > 0 || resolved_by !== "recovery") return later;
  // But it may show that not all had recovered.
  return (await isOutstanding(db, episodesOf(whole.head.fingerprint, [whole.environment]))) ? own : [];
}

/** How long the whole had been quiet, if that makes these reports a new outage. */
async function quietBefore(
  turn: Turn,
  whole: Whole,
  before: EpisodeRow,
  reports: Arrival[],
  { quietForMs }: Turning,
): Promise<number | undefined> {
  const { time = 0, span = 0 } = reports[0]?.row ?? {};
  const gap = whole.episodes.size > 1 ? time - span - before.last_seen : (quietForMs ?? 0);
  if (gap <= turn.quietMs) return undefined;
  // A watcher reports a broken workload once, so its silence is no quiet.
  const scope = episodesOf(whole.head.fingerprint, [whole.environment]);
  const failing = await readEpisodes(turn.db, sql`${scope} and ${isKnownToFail(before.last_seen)}`);
  return failing.length > 0 ? undefined : gap;
}

// Whether reports open a cause in one environment, bring it back, or make it spike.
import { roughly } from "@failform/runtime/duration";
import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import type { News } from "../calls/news.js";
import type { Arrival } from "../store/arrival.js";
import type { Group } from "../store/causes.js";
import { episodesOf, readEpisodes, together } from "../store/episodes.js";
import { isKnownToFail, isOutstanding } from "../store/outstanding.js";
import type { CauseRow, EpisodeRow, Queries } from "../store/tables.js";
import { BURST_MS, beginning, beginningAt, follow, type Spike, spikeIn } from "./course.js";
import type { Turn } from "./desk.js";

const REMEMBERED_MS = 86_400_000;

/** A head in one environment, with the episodes that it and its members have there. */
export interface Whole {
  head: CauseRow;
  environment: string;
  episodes: Map<string, EpisodeRow>;
}

/** Brings the episodes up to date. There is no news of a cause that stays resolved. */
export async function advance(turn: Turn, whole: Whole, group: Group): Promise<News<Arrival>[]> {
  const { head, episodes } = whole;
  const before = asOne(episodes);
  const quietMs = before && (await isUnderWay(turn, whole, before, group)) ? Infinity : turn.quietMs;
  const reports: Arrival[] = [];
  let spike: Spike | undefined;
  for (const own of groupBy(group, ({ row }) => row.fingerprint).values()) {
    const { episode, counted } = await admit(
      turn.db,
      whole,
      own,
      before?.resolved_at ? before.settled_at : null,
    );
    if (counted.length === 0) continue;
    follow(episode, counted, quietMs);
    spike = spikeIn(episode, turn.quietMs) ?? spike;
    reports.push(...counted);
  }
  const episode = asOne(episodes);
  if (!episode || reports.length === 0) return [];
  const news = { head, episode, reports: reports.sort((a, b) => a.row.time - b.row.time) };
  if (!before) return [{ ...news, event: "opened" }];
  if (before.resolved_at !== null) return [{ ...news, event: "reopened" }];

  const began = reports.reduce(
    (first, { row }) => Math.min(first, episodes.get(row.fingerprint)?.began ?? first),
    Infinity,
  );
  if (began - before.last_seen > quietMs) {
    // Merged causes that were quiet too must not date the new outage back to the last.
    for (const one of episodes.values()) if (one.began < began) Object.assign(one, beginningAt(began));
    const why = `after ${roughly(began - before.last_seen)} without a failure`;
    return [{ ...news, episode: asOne(episodes) ?? episode, event: "returned", why }];
  }
  return [spike ? { ...news, event: "spiked", why: describe(spike) } : news];
}

function describe({ count, usual }: Spike): string {
  const rate = usual < 1 ? "under 1" : Math.round(usual).toLocaleString("en");
  return `with ${count.toLocaleString("en")} failures within ${roughly(BURST_MS)}, where ${rate} is usual`;
}

function asOne(episodes: Whole["episodes"]): EpisodeRow | undefined {
  const [first, ...others] = episodes.values();
  return first && together([first, ...others]);
}

/** Finds or makes the episode of one member's reports, and opens it if any of them count. */
async function admit(
  db: Queries,
  whole: Whole,
  own: Group,
  settledAt: number | null,
): Promise<{ episode: EpisodeRow; counted: Arrival[] }> {
  const { fingerprint, received } = own[0].row;
  const stored = whole.episodes.get(fingerprint);
  const episode = stored ?? newEpisode(own, settledAt);
  whole.episodes.set(fingerprint, episode);
  const counted = await thatCount(db, whole, episode, own);
  const [first, ...rest] = counted;
  if (!first) episode.last_seen = Math.max(episode.last_seen, own.at(-1)?.row.time ?? 0);
  else if (episode.resolved_at !== null) {
    const status = { resolved_at: null, resolved_by: null, reopened_at: stored ? received : null };
    Object.assign(episode, beginning([first, ...rest]), status);
  }
  return { episode, counted };
}

/** If the causes that it is merged with were resolved there, that holds for it too. */
function newEpisode(group: Group, settled_at: number | null): EpisodeRow {
  const { fingerprint, environment, time, received } = group[0].row;
  const status = {
    resolved_at: settled_at,
    resolved_by: null,
    reopened_at: null,
    settled_at,
    recovered_at: null,
    undone_at: null,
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

/** Whether people know of it, though these reports come after a long silence. */
async function isUnderWay(turn: Turn, whole: Whole, before: EpisodeRow, group: Group): Promise<boolean> {
  const { resolved_at, reopened_at, undone_at, last_seen } = before;
  const next = group.find(({ row }) => row.time - last_seen > turn.quietMs)?.row.time;
  if (resolved_at !== null || next === undefined) return false;
  if ([reopened_at, undone_at].some((time) => time !== null && next - time <= turn.quietMs)) return true;
  // A watcher reports a broken workload only once. But some subjects, such as orders, never recover.
  if (next - last_seen > REMEMBERED_MS) return false;
  const scope = episodesOf(whole.head.fingerprint, [whole.environment]);
  return (await readEpisodes(turn.db, sql`${scope} and ${isKnownToFail(last_seen)}`)).length > 0;
}

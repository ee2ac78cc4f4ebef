// The course of an outage, by the times of its failures: when it began, and whether it is far above its usual rate.
import type { Arrival } from "../store/arrival.js";
import { type Group, KEPT_SUBJECTS } from "../store/causes.js";
import type { EpisodeRow, ReportRow } from "../store/tables.js";

export const BURST_MS = 300_000;
// Every outage rises at its start, of which people have just been told.
const SETTLING_MS = 2 * BURST_MS;
const SPIKE_FACTOR = 10;
const SPIKE_FAILURES = 20;

type Course = Pick<EpisodeRow, "began" | "subjects" | "count" | "burst_start" | "burst_count" | "spiked_at">;

/** The failures of the latest `BURST_MS`, and how many it usually has in that time. */
export interface Spike {
  count: number;
  usual: number;
}

/** The course of an outage that starts with the first of these, before any is counted. */
export function beginning(group: Group): Course {
  const [{ row }] = group;
  const subjects = JSON.stringify([...new Set(group.flatMap((one) => one.subjects))].slice(0, KEPT_SUBJECTS));
  return {
    began: row.time - row.span,
    subjects,
    count: 0,
    burst_start: row.time,
    burst_count: 0,
    spiked_at: null,
  };
}

/** Counts these reports, the earliest first, into their episode. It begins anew after `quietMs` without one. */
export function follow(episode: EpisodeRow, arrivals: Arrival[], quietMs: number): void {
  for (const [index, arrival] of arrivals.entries()) {
    const { row } = arrival;
    if (row.time - row.span - Math.max(episode.last_seen, episode.began) > quietMs)
      Object.assign(episode, beginning([arrival, ...arrivals.slice(index + 1)]));
    if (episode.began - row.time <= quietMs) count(episode, row);
    episode.last_seen = Math.max(episode.last_seen, row.time);
    episode.heard = Math.max(episode.heard, row.received);
  }
}

function count(episode: EpisodeRow, { time, span, count: failures }: ReportRow): void {
  const lastEnded = Math.max(episode.settled_at ?? -Infinity, episode.recovered_at ?? -Infinity);
  if (time < episode.began && time <= lastEnded) return;
  // Reports come out of order, so the first to arrive need not be the first failure.
  if (time - span > lastEnded) episode.began = Math.min(episode.began, time - span);
  episode.count += failures;
  if (time >= episode.burst_start + BURST_MS) Object.assign(episode, { burst_start: time, burst_count: 0 });
  // A folded report's failures are spread over its span.
  if (time >= episode.burst_start) episode.burst_count += Math.ceil(failures * Math.min(1, BURST_MS / span));
}

/** Notes whether it is spiking. Gives the spike if it is a new one, as one that goes on is still the same. */
export function spikeIn(episode: EpisodeRow, quietMs: number): Spike | undefined {
  const { began, count: all, burst_start, burst_count, spiked_at, last_seen } = episode;
  const before = burst_start - began;
  const usual = ((all - burst_count) * BURST_MS) / before;
  if (before < SETTLING_MS || burst_count < Math.max(SPIKE_FAILURES, SPIKE_FACTOR * usual)) return undefined;
  episode.spiked_at = last_seen;
  return spiked_at === null || last_seen - spiked_at > quietMs ? { count: burst_count, usual } : undefined;
}

// The course of an outage, by the times of its failures: when it began, and whether it is far above its usual rate.
import type { Arrival } from "../store/arrival.js";
import { type Group, KEPT_SUBJECTS } from "../store/causes.js";
import type { EpisodeRow, ReportRow } from "../store/tables.js";

export const BURST_MS = 300_000;
const STEP_MS = 20_000;
// Every outage rises at its start, of which people have just been told.
const SETTLING_MS = 2 * BURST_MS;
const SPIKE_FACTOR = 10;
const SPIKE_FAILURES = 20;

type Course = Pick<EpisodeRow, "began" | "subjects" | "count" | "burst" | "spike_began" | "spiked_at">;
/** The last failure within one `STEP_MS`, and how many there were. */
type Step = [time: number, count: number];

/** The failures of the latest `BURST_MS`, and how many it usually has in that time. */
export interface Spike {
  count: number;
  usual: number;
}

/** The course of an outage that starts then, before any failure is counted. */
export function beginningAt(began: number, hit: string[] = []): Course {
  const subjects = JSON.stringify([...new Set(hit)].slice(0, KEPT_SUBJECTS));
  return { began, subjects, count: 0, burst: "[]", spike_began: null, spiked_at: null };
}

/** The same for one that starts with the first of these. */
export function beginning(group: Group): Course {
  const [{ row }] = group;
  return beginningAt(
    row.time - row.span,
    group.flatMap(({ subjects }) => subjects),
  );
}

/** Counts these reports, the earliest first, into their episode. It begins anew after `quietMs` without one. */
export function follow(episode: EpisodeRow, arrivals: Arrival[], quietMs: number): void {
  let steps: Step[] = JSON.parse(episode.burst);
  for (const [index, arrival] of arrivals.entries()) {
    const { row } = arrival;
    if (row.time - row.span - Math.max(episode.last_seen, episode.began) > quietMs) {
      Object.assign(episode, beginning([arrival, ...arrivals.slice(index + 1)]));
      steps = [];
    }
    episode.last_seen = Math.max(episode.last_seen, row.time);
    episode.heard = Math.max(episode.heard, row.received);
    if (episode.began - row.time <= quietMs && count(episode, row))
      steps = withStep(steps, row, episode.last_seen);
  }
  episode.burst = JSON.stringify(steps);
}

/** Notes whether it is spiking. Gives the spike if it is a new one, as one that goes on is still the same. */
export function spikeIn(episode: EpisodeRow, quietMs: number): Spike | undefined {
  const { began, count: all, spiked_at, last_seen } = episode;
  const steps: Step[] = JSON.parse(episode.burst);
  const recent = steps.reduce((sum, [, failures]) => sum + failures, 0);
  const usual = ((all - recent) * BURST_MS) / (last_seen - BURST_MS - began);
  if (last_seen - began < SETTLING_MS || recent < Math.max(SPIKE_FAILURES, SPIKE_FACTOR * usual))
    return undefined;
  episode.spiked_at = last_seen;
  if (spiked_at !== null && last_seen - spiked_at <= quietMs) return undefined;
  // One stray failure just before it is not yet the spike.
  const high = steps.filter(
    ([, failures]) => failures > Math.max(1, (SPIKE_FACTOR * usual * STEP_MS) / BURST_MS),
  );
  episode.spike_began = Math.min(...(high.length > 0 ? high : steps).map(([time]) => time));
  return { count: recent, usual };
}

/** Gives whether it belongs to this outage, and not to one that was over. */
function count(episode: EpisodeRow, { time, span, count: failures }: ReportRow): boolean {
  const lastEnded = Math.max(episode.settled_at ?? -Infinity, episode.recovered_at ?? -Infinity);
  if (time < episode.began && time <= lastEnded) return false;
  // Reports come out of order, so the first to arrive need not be the first failure.
  if (time - span > lastEnded) episode.began = Math.min(episode.began, time - span);
  episode.count += failures;
  return true;
}

/** Those of the `BURST_MS` up to `last`. */
function withStep(steps: Step[], { time, span, count: failures }: ReportRow, last: number): Step[] {
  // A folded report's failures are spread over its span.
  const share = Math.ceil(failures * Math.min(1, BURST_MS / span));
  const step = steps.find(([other]) => Math.floor(other / STEP_MS) === Math.floor(time / STEP_MS));
  if (step) Object.assign(step, [Math.max(step[0], time), step[1] + share]);
  else steps.push([time, share]);
  return steps.filter(([other]) => other > last - BURST_MS);
}

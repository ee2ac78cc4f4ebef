import type { Problem } from "@failform/kube-rules/diagnosis/problem";
import { conditionOf, timeOf } from "@failform/kube-rules/objects";
import { failures } from "../failures/table.js";
import { uidOf } from "../mirror/store.js";
import type { Limits } from "../wait/decider.js";
import { isKind, type Workload } from "../workloads/kinds.js";
import { isObserved } from "../workloads/rollout.js";
import { restartsIn } from "./episode.js";
import { type Examination, isCrash, isUnsteady } from "./examine.js";
import { MIN_CALM_SETTLES, patienceFor } from "./patience.js";
import { hasRollouts, isRollingOut, rolloutNumberOf } from "./rollouts.js";

interface Sighting {
  since: number;
  isProbe: boolean;
  /** Set for a probe that has passed again, and may not for long. */
  clearedAt?: number;
}

/** What the looks at one object add up to. It reads no clock and no cluster. */
export class History {
  /** A rollout has begun, and nobody has been told of it. */
  isRollingOut: boolean;
  /** How often its containers had been restarted when it was last well. */
  restartsWhenWell = 0;
  /** The problems that have stood for longer than they may. */
  overdue: Problem[] = [];
  /** When the next of the others has. */
  dueAt = Infinity;
  /** When a container was last down after a crash, restarted or not ready; at first, when it was first seen. */
  troubledAt = 0;
  private revision?: string;
  private rolloutNumber?: string | number;
  /** Set if the rollout began under watch. */
  private began?: { afterNumber?: string | number };
  private restarts = -1;
  private wasTroubled = false;
  private sightings?: Map<string, Sighting>;
  /** When each pod was first ready with no crash to its name, by uid. */
  private readyAt: Record<string, number> = {};
  private steady?: { runs: string; since: number };

  constructor(object: Workload, isNew: boolean) {
    this.isRollingOut = hasRollouts(object) && (isNew || isRollingOut(object));
    if (isNew) this.began = {};
  }

  /** Whether its controller has just taken up a rollout. One that was met halfway may have been stuck for weeks. */
  isStarting(object: Workload): boolean {
    return (
      this.began !== undefined && isObserved(object) && rolloutNumberOf(object) !== this.began.afterNumber
    );
  }

  /** How long it has been up with the same containers running. */
  steadyFor(now: number): number {
    return this.steady ? now - this.steady.since : -1;
  }

  add(object: Workload, found: Examination, now: number, limits: Limits): void {
    const { up, pods, problems, revision, isDeleted } = found;
    if (this.revision !== undefined && revision !== this.revision && !isDeleted) {
      this.isRollingOut = hasRollouts(object);
      this.began = { afterNumber: this.rolloutNumber };
      this.steady = undefined;
      this.restartsWhenWell = 0;
    }
    this.revision = revision;
    this.rolloutNumber = rolloutNumberOf(object);
    if (up?.runs !== this.steady?.runs) this.steady = up && { runs: up.runs, since: now };

    const restarts = restartsIn(pods);
    const isTroubled = !up && problems.some(isUnsteady);
    if (isTroubled || this.wasTroubled || restarts > this.restarts) this.troubledAt = now;
    this.restarts = restarts;
    this.wasTroubled = isTroubled;
    if (up && !problems.some(isCrash)) this.restartsWhenWell = restarts;

    this.noteReadyPods(found, now);
    const isJob = isKind(object, "Job", "CronJob");
    const timed = this.sight(problems, now, limits).map(({ problem, since }) => {
      const wasUp = since - (this.readyAt[problem.subject?.uid ?? ""] ?? Infinity) >= limits.settleMs;
      return { problem, dueAt: since + patienceFor(problem, found, { ...limits, isJob, wasUp }) };
    });
    this.overdue = timed.flatMap(({ problem, dueAt }) => (dueAt <= now ? problem : []));
    this.dueAt = timed.reduce(
      (soonest, { dueAt }) => (dueAt > now ? Math.min(soonest, dueAt) : soonest),
      Infinity,
    );
  }

  private noteReadyPods({ pods, problems }: Examination, now: number): void {
    const crashing = new Set(problems.filter(isCrash).map(({ subject }) => subject?.uid));
    const before = this.readyAt;
    this.readyAt = {};
    for (const pod of pods) {
      const ready = crashing.has(uidOf(pod)) ? undefined : conditionOf(pod, "Ready");
      const at = before[uidOf(pod)] ?? (ready && Math.min(timeOf(ready.lastTransitionTime), now));
      if (at !== undefined) this.readyAt[uidOf(pod)] = at;
    }
  }

  /** A probe's times of failing add up, unless it passes for long in between. Any other problem begins anew. */
  private sight(
    problems: Problem[],
    now: number,
    { settleMs }: Limits,
  ): { problem: Problem; since: number }[] {
    const sightings = new Map<string, Sighting>();
    for (const [key, { since, isProbe, clearedAt = now }] of this.sightings ?? []) {
      if (isProbe && now - clearedAt <= MIN_CALM_SETTLES * settleMs)
        sightings.set(key, { since, isProbe, clearedAt });
    }
    const sighted = problems.map((problem) => {
      const key = `${problem.subject?.uid} ${problem.failure.name}`;
      const last = this.sightings?.get(key);
      const earlier = last?.clearedAt === undefined ? last : sightings.get(key);
      const since = earlier
        ? earlier.since + now - (earlier.clearedAt ?? now)
        : Math.min(now, problem.since ?? now);
      return { problem, key, since };
    });
    for (const { problem, key, since } of sighted)
      sightings.set(key, { since, isProbe: failures.is(problem.failure, "ProbeFailed") });
    this.sightings = sightings.size > 0 ? sightings : undefined;
    return sighted;
  }
}

import { byUrgency, isPending, type Problem } from "@failform/kube-rules/diagnosis/problem";
import type { Retry } from "@failform/kube-rules/diagnosis/retry";
import type { Assessment } from "../workloads/assessment.js";
import { UNOBSERVED } from "../workloads/rollout.js";

export interface Limits {
  graceMs: number;
  settleMs: number;
  maxRestarts: number;
}

export interface Decision {
  outcome?: "succeeded" | "failed";
  /** Those that end the wait come first. */
  problems: Problem[];
  /** Those that would end the wait, were they not from before it. */
  untried?: Problem[];
  /** The outcome rests on nothing having changed, or on several watches agreeing, so is worth a direct read. */
  inferred: boolean;
  /** When the outcome may change even if the cluster does not. */
  dueAt: number;
}

/** One moment: on the steady clock that limits are counted on, and as a date, to compare with the cluster's. */
interface Moment {
  now: number;
  date: number;
}

interface Timed {
  problem: Problem;
  /** When it ends the wait. */
  dueAt: number;
  isUntried: boolean;
}

const MAX_EXTRA_SETTLE_MS = 60_000;

/** Decides when a wait is over, from what it is shown over time. It reads no clock and no cluster. */
export class Decider {
  private seen = new Map<string, { since: number; problem: Problem }>();
  private steady?: { runs: string; until: number };
  /** What had failed before the wait began, by subject. Only the cluster's next try shows if it was fixed. */
  private earlier?: Map<string | undefined, Retry>;
  /** Set while the controller's giving up is from before the wait. */
  private earlierGiveUp?: { quietSince?: number };

  /** What `isNew` has no failures from before the wait. */
  constructor(
    private readonly limits: Limits,
    isNew = false,
  ) {
    if (isNew) this.earlier = new Map();
  }

  decide(assessment: Assessment, moment: Moment): Decision {
    const { now, date } = moment;
    if (assessment.finished) return { outcome: "succeeded", problems: [], inferred: false, dueAt: now };
    if (!this.earlier && assessment !== UNOBSERVED) {
      this.earlier = new Map();
      for (const { subject, retry } of assessment.problems) {
        // The node's clock may be ahead of ours.
        if (retry) this.earlier.set(subject?.uid, { ...retry, failedAt: Math.max(retry.failedAt, date) });
      }
      this.earlierGiveUp = {};
    }
    const timed = this.remember(assessment.problems, moment).sort((a, b) => byUrgency(a.problem, b.problem));
    const ending = timed.filter(({ dueAt }) => dueAt <= now).map(({ problem }) => problem);
    const others = timed.filter(({ dueAt }) => dueAt > now);
    const problems = [...ending, ...others.map(({ problem }) => problem)];
    const [first] = ending;
    const giveUpAt = this.giveUpAt(assessment, timed, now);
    if (first || giveUpAt <= now) {
      const inferred = !first?.subject?.pod || first.ends === "grace";
      return { outcome: "failed", problems, inferred, dueAt: now };
    }

    const settledAt = this.settledAt(assessment.up, now);
    if (settledAt <= now) return { outcome: "succeeded", problems: [], inferred: true, dueAt: now };
    const changesAt = ({ problem, dueAt }: Timed): number =>
      problem.pending && isPending(problem, date) ? now + problem.pending.until - date : dueAt;
    return {
      problems,
      untried: others.filter(({ isUntried }) => isUntried).map(({ problem }) => problem),
      inferred: false,
      dueAt: others.reduce(
        (soonest, each) => Math.min(soonest, changesAt(each)),
        Math.min(settledAt, giveUpAt),
      ),
    };
  }

  /** Keeps the problems that are still there, and forgets the rest. */
  private remember(problems: Problem[], { now, date }: Moment): Timed[] {
    const before = this.seen;
    this.seen = new Map();
    return problems.map((current) => {
      // The time that a pod spent waiting for a node is not taken from its grace period.
      const key = `${current.subject?.uid} ${current.failure.name} ${Boolean(current.pending)}`;
      const earlier = before.get(key);
      const problem = current.vague && earlier ? { ...earlier.problem, retry: current.retry } : current;
      const since = earlier?.since ?? now;
      this.seen.set(key, { since, problem });
      const dueAt = this.dueAt(problem, since);
      const nextTryAt = now + this.nextTryDate(problem) - date;
      const isUntried = nextTryAt > Math.max(now, dueAt);
      return { problem, dueAt: Math.max(dueAt, nextTryAt), isUntried };
    });
  }

  /** By when the problem will have been tried again, if it has not been since the wait began. */
  private nextTryDate({ subject, retry }: Problem): number {
    if (retry?.isUnderway) return Infinity;
    const earlier = this.earlier?.get(subject?.uid);
    return retry && earlier && retry.failedAt <= earlier.failedAt ? earlier.dueAt : -Infinity;
  }

  private dueAt({ ends, restarts = 0 }: Problem, since: number): number {
    if (ends === "now" || (ends === "restarts" && restarts >= this.limits.maxRestarts)) return since;
    return ends === "grace" ? since + this.limits.graceMs : Infinity;
  }

  /**
   * When the controller's giving up ends the wait. A Deployment that was past its deadline already says so
   * until a pod is ready, so it gets that time again, from when no problem is left to decide the wait.
   * Pods that were running all along need only pass a probe, for which the grace period is enough.
   */
  private giveUpAt({ gaveUp, progressMs, isStagnant }: Assessment, timed: Timed[], now: number): number {
    if (!gaveUp) {
      this.earlierGiveUp = undefined;
      return Infinity;
    }
    if (!this.earlierGiveUp || progressMs === undefined) return now;
    const isUndecided = timed.some(({ dueAt, isUntried }) => isUntried || dueAt < Infinity);
    this.earlierGiveUp.quietSince = isUndecided ? undefined : (this.earlierGiveUp.quietSince ?? now);
    const allowedMs = isStagnant ? Math.min(progressMs, this.limits.graceMs) : progressMs;
    return (this.earlierGiveUp.quietSince ?? Infinity) + allowedMs;
  }

  private settledAt(up: Assessment["up"], now: number): number {
    const { settleMs } = this.limits;
    if (up?.runs !== this.steady?.runs) {
      const extraMs = settleMs > 0 ? Math.min(up?.extraSettleMs ?? 0, MAX_EXTRA_SETTLE_MS) : 0;
      this.steady = up && { runs: up.runs, until: now + settleMs + extraMs };
    }
    return this.steady?.until ?? Infinity;
  }
}

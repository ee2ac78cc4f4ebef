import { byUrgency, type Problem } from "../diagnosis/problem.js";
import type { Assessment } from "../workloads/assessment.js";

export interface Limits {
  graceMs: number;
  settleMs: number;
  maxRestarts: number;
}

export interface Decision {
  outcome?: "succeeded" | "failed";
  /** Those that end the wait come first. */
  problems: Problem[];
  /** The outcome rests on nothing having changed, or on several watches agreeing, so is worth a direct read. */
  inferred: boolean;
  /** When the outcome may change even if the cluster does not. */
  dueAt: number;
}

const MAX_EXTRA_SETTLE_MS = 60_000;

/** Decides when a wait is over, from what it is shown over time. It reads no clock and no cluster. */
export class Patience {
  private seen = new Map<string, { since: number; problem: Problem }>();
  private steady?: { runs: string; until: number };

  constructor(private readonly limits: Limits) {}

  decide({ problems: found, finished, up, gaveUp }: Assessment, now: number): Decision {
    if (finished) return { outcome: "succeeded", problems: [], inferred: false, dueAt: now };
    const timed = this.remember(found, now).sort((a, b) => byUrgency(a.problem, b.problem));
    const ending = timed.filter(({ dueAt }) => dueAt <= now).map(({ problem }) => problem);
    const others = timed.filter(({ dueAt }) => dueAt > now);
    const problems = [...ending, ...others.map(({ problem }) => problem)];
    const [first] = ending;
    if (first || gaveUp) {
      return {
        outcome: "failed",
        problems,
        inferred: !first?.subject?.pod || first.ends === "grace",
        dueAt: now,
      };
    }

    const settledAt = this.settledAt(up, now);
    if (settledAt <= now) return { outcome: "succeeded", problems: [], inferred: true, dueAt: now };
    return {
      problems,
      inferred: false,
      dueAt: others.reduce((soonest, { dueAt }) => Math.min(soonest, dueAt), settledAt),
    };
  }

  /** Keeps the problems that are still there, and forgets the rest. */
  private remember(problems: Problem[], now: number): { problem: Problem; dueAt: number }[] {
    const before = this.seen;
    this.seen = new Map();
    return problems.map((current) => {
      const key = `${current.subject?.uid} ${current.failure.name}`;
      const earlier = before.get(key);
      const problem = current.vague && earlier ? earlier.problem : current;
      const since = earlier?.since ?? now;
      this.seen.set(key, { since, problem });
      return { problem, dueAt: this.dueAt(problem, since) };
    });
  }

  private dueAt({ ends, restarts = 0 }: Problem, since: number): number {
    if (ends === "now" || (ends === "restarts" && restarts >= this.limits.maxRestarts)) return since;
    return ends === "grace" ? since + this.limits.graceMs : Infinity;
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

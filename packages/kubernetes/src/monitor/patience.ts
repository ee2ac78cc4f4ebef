// How long a problem may stand before anyone is told, and how long all must be well before that is told.
import type { Problem } from "@failform/kube-rules/diagnosis/problem";
import { HEALTHY_RUN_MS, lengthOf } from "@failform/kube-rules/diagnosis/rules/crash";
import { conditionOf, type Pod, timeOf } from "@failform/kube-rules/objects";
import { failures } from "../failures/table.js";
import type { Limits } from "../wait/decider.js";
import { type Examination, isCrash, isUnsteady } from "./examine.js";

interface Circumstances extends Limits {
  /** It is a Job or a CronJob, which decides for itself how often to try. */
  isJob: boolean;
  /** It had been up for the settle time when the problem began. */
  wasUp: boolean;
}

const SLOW_START_GRACES = 5;
export const MIN_CALM_SETTLES = 10;

export function patienceFor(problem: Problem, found: Examination, circumstances: Circumstances): number {
  const { graceMs, maxRestarts, isJob, wasUp } = circumstances;
  const { ends, lost, failure, restarts = 0 } = problem;
  const isKilled = failures.is(failure, "OOMKilled");
  if (ends === "now" || found.gaveUp) return 0;
  if (isJob && ends === "deadline" && (isCrash(problem) || lost)) return Infinity;
  // A new pod often crashes once, as what it needs is starting too.
  if (isCrash(problem) && ends !== "grace")
    return isKilled || wasUp || restarts >= maxRestarts ? 0 : Infinity;
  if (failures.is(failure, "ProbeFailed")) return graceMs * gracesToBeReady(problem, found.pods);
  // What is left for a deadline has been pending, or stuck, for its own time already.
  return ends === "grace" || lost ? graceMs : 0;
}

function gracesToBeReady({ subject, failure }: Problem, pods: Pod[]): number {
  const pod = pods.find(({ metadata }) => metadata?.uid === subject?.uid);
  const container = pod?.status?.containerStatuses?.find(({ name }) => name === failure.details?.container);
  if (!pod || !container) return 1;
  const unreadyAt = timeOf(conditionOf(pod, "Ready", "False")?.lastTransitionTime);
  const hasBeenReady = unreadyAt > timeOf(container.state?.running?.startedAt);
  // A startup probe has a limit of its own, and a pod that is slow to join others that are ready harms no one yet.
  const isStarting = !hasBeenReady && (!container.started || pods.some((each) => conditionOf(each, "Ready")));
  return isStarting ? SLOW_START_GRACES : 1;
}

/** The next run has to clearly outlive the last, or each restart, and each probe that passes, would be a recovery. */
export function calmAfter({ problems, pods }: Examination, { settleMs }: Limits): number {
  if (!problems.some(isUnsteady)) return 0;
  const statuses = problems.some(isCrash)
    ? pods.flatMap(({ status }) => status?.containerStatuses ?? [])
    : [];
  const longest = statuses.reduce((most, { state, lastState }) => {
    const run = state?.terminated ?? lastState?.terminated;
    return Math.max(most, run?.startedAt ? lengthOf(run) : 0);
  }, 0);
  return Math.min(Math.max(2 * longest, MIN_CALM_SETTLES * settleMs), HEALTHY_RUN_MS);
}

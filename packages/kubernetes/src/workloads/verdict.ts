import type { Envelope } from "@failform/error-envelope";
import { aboutPod } from "../diagnosis/pod.js";
import { awaitedIn, failure, type Problem, withDetails } from "../diagnosis/problem.js";
import { podDeleted } from "../diagnosis/rules/loss.js";
import { podTerminating } from "../diagnosis/terminating.js";
import type { Assessment, Surroundings } from "./assessment.js";
import { KINDS, titleOf, type Workload } from "./kinds.js";
import type { Target } from "./target.js";

const MAX_OTHER_CAUSES = 3;

/** How a workload stands, given that it may have been deleted since it was last seen. */
export function assessSight(
  target: Target,
  workload: Workload,
  around: Surroundings,
  gone: boolean,
): Assessment {
  const assessment = KINDS[target.kind].assess(workload, around, target.container);
  const isOver =
    assessment.finished || assessment.gaveUp || assessment.problems.some(({ ends }) => ends === "now");
  // That a pod was deleted does not say why it is still there.
  if (isOver) return target.kind === "Pod" && !gone ? withLeavingPods(assessment, around) : assessment;
  if (!gone && !workload.metadata?.deletionTimestamp) return withLeavingPods(assessment, around);
  const deleted: Problem =
    target.kind === "Pod"
      ? aboutPod(podDeleted(), workload)
      : {
          ends: "now",
          failure: failure("WorkloadDeleted", `${titleOf(target)} was deleted`, { phase: "wait" }),
        };
  return { state: "deleted", problems: [deleted], pods: [] };
}

/** A pod that will not go is to blame only when no other pod is awaited, as it may then hold the next one's place. */
function withLeavingPods(assessment: Assessment, around: Surroundings): Assessment {
  const { up, laggard, leaving = [], problems } = assessment;
  if (up || (laggard && problems.length === 0) || leaving.length === 0) return assessment;
  return {
    ...assessment,
    problems: [...problems, ...leaving.flatMap((pod) => podTerminating(around.snapshotOf(pod)) ?? [])],
  };
}

/** The first cause, with the others beside it. What the controller said when it gave up is the last resort. */
export function blameFor(causes: Envelope[], gaveUp?: Envelope): Envelope | null {
  const [first, ...others] = causes;
  if (!first) return gaveUp ?? null;
  // A Job's deadline stops it whatever its pods were doing.
  if (gaveUp?.name === "DeadlineExceeded") return { ...gaveUp, possibleCause: first };
  const blamed = withDetails(first, { reason: gaveUp && (gaveUp.code ?? gaveUp.name) });
  return others.length > 0 ? { ...blamed, suppressed: others.slice(0, MAX_OTHER_CAUSES) } : blamed;
}

export function timedOut(
  target: Target,
  { state, up, laggard, problems }: Assessment,
  timeoutMs: number,
): Envelope {
  const last = up
    ? `${state}, but had not stayed up for the settle time`
    : [state, laggard, ...awaitedIn(problems, Date.now())].filter(Boolean).join("; ");
  return failure("Timeout", `gave up on ${titleOf(target)} after ${timeoutMs / 1000} s: ${last}`, {
    phase: "wait",
  });
}

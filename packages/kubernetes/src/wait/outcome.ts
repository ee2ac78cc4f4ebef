import type { Envelope } from "@failform/error-envelope";
import { aboutPod } from "@failform/kube-rules/diagnosis/pod";
import { awaitedIn } from "@failform/kube-rules/diagnosis/problem";
import { podDeleted } from "@failform/kube-rules/diagnosis/rules/loss";
import { podTerminating } from "@failform/kube-rules/diagnosis/terminating";
import { failures } from "../failures/table.js";
import type { Assessment, Surroundings } from "../workloads/assessment.js";
import { KINDS, titleOf } from "../workloads/kinds.js";
import type { Target } from "../workloads/target.js";
import type { Observation } from "./observer.js";

/** How a workload stands, given that it may have been deleted since it was last seen. */
export function assessObserved(target: Target, { workload, around, gone }: Observation): Assessment {
  const assessment = KINDS[target.kind].assess(workload, around, target.container);
  const isOver =
    assessment.finished || assessment.gaveUp || assessment.problems.some(({ ends }) => ends === "now");
  // That a pod was deleted does not say why it is still there.
  if (isOver) return target.kind === "Pod" && !gone ? withLeavingPods(assessment, around) : assessment;
  if (!gone && !workload.metadata?.deletionTimestamp) return withLeavingPods(assessment, around);
  if (target.kind !== "Pod") return deletedAssessment(titleOf(target));
  return { state: "deleted", isDeleted: true, problems: [aboutPod(podDeleted(), workload)], pods: [] };
}

export function deletedAssessment(title: string): Assessment {
  const failure = failures.envelope("WorkloadDeleted", `${title} was deleted`);
  return { state: "deleted", isDeleted: true, problems: [{ ends: "now", failure }], pods: [] };
}

/** A pod that will not go is a cause only when no other pod is awaited, as it may then hold the next one's place. */
function withLeavingPods(assessment: Assessment, around: Surroundings): Assessment {
  const { up, laggard, leaving = [], problems } = assessment;
  if (up || (laggard && problems.length === 0) || leaving.length === 0) return assessment;
  return {
    ...assessment,
    problems: [...problems, ...leaving.flatMap((pod) => podTerminating(around.snapshotOf(pod)) ?? [])],
  };
}

export function timedOut(
  target: { kind: string; name?: string },
  { state, up, laggard, problems }: Assessment,
  timeoutMs: number,
): Envelope {
  const last = up
    ? `${state}, but had not stayed up for the settle time`
    : [state, laggard, ...awaitedIn(problems, Date.now())].filter(Boolean).join("; ");
  return failures.envelope("Timeout", `gave up on ${titleOf(target)} after ${timeoutMs / 1000} s: ${last}`);
}

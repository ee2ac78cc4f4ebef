// What has not failed, and is not moving either. A wait has its deadline for these.

import { aboutPod, problemOfPod } from "@failform/kube-rules/diagnosis/pod";
import { stateOf } from "@failform/kube-rules/diagnosis/pod-state";
import { isPending, type Problem } from "@failform/kube-rules/diagnosis/problem";
import { conditionOf, createdAt, type Pod, timeOf } from "@failform/kube-rules/objects";
import { failures } from "../failures/table.js";
import type { Assessment, Surroundings } from "../workloads/assessment.js";
import type { Workload } from "../workloads/kinds.js";
import { specChangedAt } from "../workloads/refused.js";
import { isLive, UNOBSERVED } from "../workloads/rollout.js";

// What a Deployment allows by default.
const PROGRESS_MS = 600_000;
// A scheduler or controller that runs at all answers well within this.
const ANSWER_MS = 60_000;

export function stuckIn(workload: Workload, assessment: Assessment, around: Surroundings): Problem[] {
  if (assessment === UNOBSERVED) return unheeded(workload, around.now);
  const explained = new Set(assessment.problems.map(({ subject }) => subject?.uid));
  const unexplained = assessment.pods.filter((pod) => isLive(pod) && !explained.has(pod.metadata?.uid));
  return [
    ...unexplained.flatMap((pod) => notStarting(pod, around)),
    ...blockedBy(assessment.blocker, around),
  ];
}

function notStarting(pod: Pod, around: Surroundings): Problem[] {
  const { phase = "Pending", conditions = [], initContainerStatuses = [] } = pod.status ?? {};
  if (phase !== "Pending") return [];
  const since = Math.max(
    createdAt(pod),
    ...conditions.map(({ lastTransitionTime }) => timeOf(lastTransitionTime)),
    ...initContainerStatuses.map(({ state }) =>
      timeOf(state?.running?.startedAt ?? state?.terminated?.finishedAt),
    ),
  );
  const isIgnored = !pod.spec?.nodeName && !pod.spec?.schedulingGates?.length;
  if (around.now < since + (isIgnored ? ANSWER_MS : PROGRESS_MS)) return [];
  const stuck = failures.envelope("PodStuck", `the pod is still ${stateOf(pod, around.eventsOf(pod))}`, {
    phase: pod.spec?.nodeName ? "start" : "schedule",
    hint: isIgnored ? `check that the scheduler "${pod.spec?.schedulerName}" is running` : undefined,
    details: { since: new Date(since).toISOString() },
  });
  return [aboutPod({ ends: "deadline", failure: stuck }, pod)];
}

function blockedBy(pod: Pod | undefined, around: Surroundings): Problem[] {
  if (!pod) return [];
  const problem = problemOfPod(around.snapshotOf(pod));
  const since = timeOf(conditionOf(pod, "Ready", "False")?.lastTransitionTime) || createdAt(pod);
  const isBroken = problem && !isPending(problem, around.now);
  if (!isBroken && around.now < since + PROGRESS_MS) return [];
  const name = pod.metadata?.name;
  const message = `old pod ${name} is not ready, which holds the update back`;
  const blocked = failures.envelope("RolloutBlocked", message, {
    fault: "user",
    hint: `a StatefulSet does not replace such a pod by itself: kubectl delete pod ${name} -n ${pod.metadata?.namespace}`,
  });
  return [aboutPod({ ends: "deadline", failure: blocked }, pod)];
}

function unheeded(workload: Workload, now: number): Problem[] {
  const since = specChangedAt(workload);
  if (!since || now < since + ANSWER_MS) return [];
  const blocked = failures.envelope("RolloutBlocked", "the controller has not acted on the last change", {
    fault: "infrastructure",
    hint: "check that kube-controller-manager is running",
    details: { since: new Date(since).toISOString() },
  });
  return [{ ends: "deadline", failure: blocked }];
}

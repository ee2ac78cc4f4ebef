// Tells one breaking of an object from the next, by what the cluster itself shows.
import type { Problem } from "@failform/kube-rules/diagnosis/problem";
import { conditionOf, type Pod, timeOf } from "@failform/kube-rules/objects";
import { failures } from "../failures/table.js";
import { isKind, type Workload } from "../workloads/kinds.js";
import { isLive } from "../workloads/rollout.js";
import { type Examination, isCrash } from "./examine.js";

/** The step at which it fails. A container that crashes, is killed and is not ready by turns has one trouble. */
function stageOf(problem?: Problem): string {
  if (!problem) return "wait";
  const { name, phase, cause } = problem.failure;
  if (failures.is(cause ?? { name }, "NodeNotReady")) return "node";
  return !phase || phase === "ready" ? "run" : phase;
}

/** A new revision that fails is news, and so is getting past the pull only to crash. A stuck pod is of no revision. */
export function toldAs(found: Examination, problem?: Problem, stage = stageOf(problem)): string {
  const revision = stage === "wait" ? found.revision : revisionIn(found, problem?.subject?.uid);
  return `${stage === "cleanup" ? "any" : revision} ${stage}`;
}

/** That the controller has given up adds nothing to a reason. */
export function isTold(key: string, told: string[]): boolean {
  const [revision, stage] = key.split(" ");
  return told.some((each) => each === key || (stage === "wait" && each.startsWith(`${revision} `)));
}

/** Stays the same for as long as it is broken in this way, as far as that can be had. */
export function markOf(object: Workload, problem: Problem | undefined, found: Examination): unknown {
  const { pods, problems } = found;
  if (problem && failures.is(problem.failure, "StuckTerminating")) return problem.failure.details?.since;
  if (isKind(object, "Job")) return null;
  if (isKind(object, "CronJob")) return object.status?.lastSuccessfulTime;
  if (isKind(object, "Node")) return problem?.since;
  const revision = revisionIn(found, problem?.subject?.uid);
  const live = pods.filter((pod) => isLive(pod) && revisionIn(found, pod.metadata?.uid) === revision);
  // A crash changes the Ready condition at each restart. Anything else changed it once.
  const unreadyAt = problem && !isCrash(problem) && !problems.some(isCrash) ? live.map(unreadySince) : [];
  const uids = live.map(({ metadata }) => metadata?.uid).sort();
  return [uids, Math.min(...unreadyAt), problem?.subject?.pod ? null : object.metadata?.generation];
}

export function restartsIn(pods: Pod[]): number {
  const statuses = pods.flatMap(({ status }) => status?.containerStatuses ?? []);
  return statuses.reduce((sum, { restartCount }) => sum + restartCount, 0);
}

export function revisionIn({ podRevisions, revision }: Examination, podUid?: string): string {
  return podRevisions.get(podUid) ?? revision;
}

function unreadySince(pod: Pod): number {
  // One that has never run has no earlier trouble to be told from.
  const hasRun = pod.status?.containerStatuses?.some(({ containerID }) => containerID);
  return (hasRun && timeOf(conditionOf(pod, "Ready", "False")?.lastTransitionTime)) || Infinity;
}

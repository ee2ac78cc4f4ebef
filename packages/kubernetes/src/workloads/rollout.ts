// What Deployments, StatefulSets and DaemonSets have in common.

import { problemOfPod } from "@failform/kube-rules/diagnosis/pod";
import { stateOf } from "@failform/kube-rules/diagnosis/pod-state";
import { isPending, type Problem } from "@failform/kube-rules/diagnosis/problem";
import { unprovenMs } from "@failform/kube-rules/diagnosis/rules/crash";
import { containersOf } from "@failform/kube-rules/diagnosis/snapshot";
import { podTerminating } from "@failform/kube-rules/diagnosis/terminating";
import { conditionOf, createdAt, type KubeObject, type Pod } from "@failform/kube-rules/objects";
import { failures } from "../failures/table.js";
import type { Assessment, Surroundings } from "./assessment.js";

interface Rollout {
  /** Those of the current revision. */
  pods: Pod[];
  /** Those of every revision. */
  all: Pod[];
  wanted: number;
  /** How many pods of other revisions have yet to stop. */
  old: number;
  /** How many pods the controller counts as available. */
  available: number;
  /** Why the rollout is not moving, where the workload's own settings say. */
  held?: string;
  refused?: Problem;
}

const NO_ROOM =
  /Insufficient |Too many pods|anti-affinity|free ports|ReadWriteOncePod|exceeded quota|Multi-Attach/;

export const UNOBSERVED: Assessment = {
  state: "the controller has yet to see the change",
  problems: [],
  pods: [],
};

export function assessRollout(
  { pods, all, wanted, old, available, held, refused }: Rollout,
  around: Surroundings,
): Assessment {
  const live = pods.filter(isLive);
  const ready = live.filter((pod) => conditionOf(pod, "Ready"));
  const lastReadyAt = ready.reduce((last, pod) => Math.max(last, createdAt(pod)), 0);

  const problems = pods.flatMap((pod): Problem | [] => {
    const problem = problemOfPod(around.snapshotOf(pod));
    if (!problem || (isLive(pod) && !problem.lost)) return problem ?? [];
    // The controller replaces a pod that is lost or has ended, so it matters only while no replacement has come up.
    const isReplaced = ready.length >= wanted || (!isLive(pod) && lastReadyAt > createdAt(pod));
    return isReplaced || failures.is(problem.failure, "PodDeleted")
      ? []
      : { ...problem, ends: problem.lost ? "deadline" : "grace" };
  });
  if (refused) problems.push(refused);
  const leaving = all.filter(isLeaving);

  const outstanding = outstandingOf(old, wanted - available);
  const allReady = ready.length >= wanted && live.length === ready.length;
  const isUp = allReady && !outstanding;
  const count = `${ready.length} of ${wanted} new ${wanted === 1 ? "pod is" : "pods are"} ready`;
  const state = [count, allReady && outstanding, !isUp && held].filter(Boolean).join("; ");
  const unready = live.find((pod) => !conditionOf(pod, "Ready"));
  return {
    state,
    laggard: laggardOf(unready, around),
    problems: behindLeavingPods(problems, leaving, around),
    pods,
    leaving,
    isIdle: !isUp && held !== undefined && !unready && problems.length === 0,
    up: isUp ? runsOf(ready, around) : undefined,
  };
}

/** A pod keeps its place on a node, its share of a quota and its volumes for as long as it takes to stop. */
function behindLeavingPods(problems: Problem[], leaving: Pod[], around: Surroundings): Problem[] {
  const pending = leaving
    .filter((pod) => pod.spec?.nodeName)
    .map((pod) => podTerminating(around.snapshotOf(pod)))
    .find((problem) => problem && isPending(problem, around.now))?.pending;
  if (!pending) return problems;
  return problems.map((problem) =>
    problem.ends === "grace" && NO_ROOM.test(problem.failure.message)
      ? { ...problem, ends: "deadline", pending: { ...pending, isRoutine: false } }
      : problem,
  );
}

/** A container that has crashed before has to outlive its last run as well. */
export function runsOf(pods: Pod[], around: Surroundings): Assessment["up"] {
  const containers = pods.flatMap((pod) => containersOf(around.snapshotOf(pod)));
  const readySince = pods.map(
    (pod) => `${pod.metadata?.uid} ${conditionOf(pod, "Ready")?.lastTransitionTime}`,
  );
  return {
    runs: [...readySince, ...containers.map(({ status }) => status.containerID)].sort().join(),
    extraSettleMs: containers.reduce((most, container) => Math.max(most, unprovenMs(container)), 0),
  };
}

export function laggardOf(pod: Pod | undefined, around: Surroundings): string | undefined {
  return pod && `pod ${pod.metadata?.name} is ${stateOf(pod, around.eventsOf(pod))}`;
}

export function isObserved(object: KubeObject & { status?: { observedGeneration?: number } }): boolean {
  return (object.status?.observedGeneration ?? 0) >= (object.metadata?.generation ?? 0);
}

export function isLive({ metadata, status }: Pod): boolean {
  return !metadata?.deletionTimestamp && status?.phase !== "Failed" && status?.phase !== "Succeeded";
}

export function isLeaving({ metadata }: Pod): boolean {
  return Boolean(metadata?.deletionTimestamp);
}

/** What the controller still waits for, once the pods are ready. */
function outstandingOf(old: number, unavailable: number): string | undefined {
  if (old > 0) return `${old} old ${old === 1 ? "pod has" : "pods have"} yet to stop`;
  return unavailable > 0 ? "not all count as available yet" : undefined;
}

// What Deployments, StatefulSets and DaemonSets have in common.
import { conditionOf, type Pod, timeOf } from "../api/objects.js";
import type { KubeObject } from "../api/reference.js";
import { containersOf, problemOfPod } from "../diagnosis/pod.js";
import { stateOf } from "../diagnosis/pod-state.js";
import type { Problem } from "../diagnosis/problem.js";
import { unprovenMs } from "../diagnosis/rules/crash.js";
import type { Assessment, Surroundings } from "./assessment.js";

export interface Rollout {
  /** Those of the current revision. */
  pods: Pod[];
  wanted: number;
  /** What the controller still waits for, once the pods are ready. */
  outstanding?: string;
  /** Why the rollout is not moving, where the workload's own settings say. */
  held?: string;
  refused?: Problem;
}

export const UNOBSERVED: Assessment = {
  state: "the controller has yet to see the change",
  problems: [],
  pods: [],
};

export function assessRollout(
  { pods, wanted, outstanding, held, refused }: Rollout,
  around: Surroundings,
): Assessment {
  const live = pods.filter(isLive);
  const ready = live.filter((pod) => conditionOf(pod, "Ready"));
  const lastReadyAt = ready.reduce((last, pod) => Math.max(last, createdAt(pod)), 0);

  const problems = pods.flatMap((pod): Problem | [] => {
    const problem = problemOfPod({ pod, events: around.eventsOf(pod), now: around.now });
    if (!problem?.lost) return problem ?? [];
    // The controller replaces a lost pod, so it matters only while no replacement has come up.
    const isReplaced = ready.length >= wanted || (!isLive(pod) && lastReadyAt > createdAt(pod));
    return isReplaced || problem.failure.name === "PodDeleted" ? [] : { ...problem, ends: "deadline" };
  });
  if (refused) problems.push(refused);

  const allReady = ready.length >= wanted && live.length === ready.length;
  const isUp = allReady && !outstanding;
  const count = `${ready.length} of ${wanted} new ${wanted === 1 ? "pod is" : "pods are"} ready`;
  const state = [count, allReady && outstanding, !isUp && held].filter(Boolean).join("; ");
  const laggard = laggardOf(
    live.find((pod) => !conditionOf(pod, "Ready")),
    around,
  );
  return { state, laggard, problems, pods, up: isUp ? runsOf(ready, around) : undefined };
}

/** A container that has crashed before has to outlive its last run as well. */
export function runsOf(pods: Pod[], { now }: Surroundings): Assessment["up"] {
  const containers = pods.flatMap((pod) => containersOf({ pod, events: [], now }));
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

export function isObserved({
  metadata,
  status,
}: KubeObject & { status?: { observedGeneration?: number } }): boolean {
  return (status?.observedGeneration ?? 0) >= (metadata?.generation ?? 0);
}

export function isLive({ metadata, status }: Pod): boolean {
  return !metadata?.deletionTimestamp && status?.phase !== "Failed" && status?.phase !== "Succeeded";
}

export function createdAt({ metadata }: KubeObject): number {
  return timeOf(metadata?.creationTimestamp);
}

export function oldPodsLeft(count: number): string | undefined {
  return count > 0 ? `${count} old ${count === 1 ? "pod has" : "pods have"} yet to stop` : undefined;
}

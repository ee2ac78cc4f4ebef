import { Failure } from "@failform/error-envelope";
import { conditionOf, type Pod, timeOf } from "../api/objects.js";
import { aboutPod, type PodSnapshot, problemOfContainers, problemOfPod } from "../diagnosis/pod.js";
import { stateOf } from "../diagnosis/pod-state.js";
import { failure, type Problem } from "../diagnosis/problem.js";
import { finalExitCode, restartPolicyOf } from "../diagnosis/restart.js";
import type { Assessment, Surroundings } from "./assessment.js";
import { isLeaving, isLive, runsOf } from "./rollout.js";

// Injectors that may put their container first.
const SIDECARS = [
  "istio-proxy",
  "linkerd-proxy",
  "kuma-sidecar",
  "consul-dataplane",
  "envoy-sidecar",
  "vault-agent",
];

/** A pod whose main container restarts always is a service, and has to be ready. Any other is a task, and has to finish. */
export function assessPod(pod: Pod, around: Surroundings, container?: string): Assessment {
  const snapshot = around.snapshotOf(pod);
  const task = taskContainerOf(pod, container);
  const leaving = [pod].filter(isLeaving);
  if (
    restartPolicyOf(
      pod,
      pod.spec?.containers.find(({ name }) => name === task),
    ) !== "Always"
  )
    return { ...assessTask({ ...snapshot, judged: [task] }, task), leaving };
  const isReady = isLive(pod) && conditionOf(pod, "Ready");
  return {
    ...standing(pod, problemOfPod(snapshot), stateOf(pod, snapshot.events)),
    leaving,
    up: isReady ? runsOf([pod], around) : undefined,
  };
}

function assessTask(snapshot: PodSnapshot, task: string): Assessment {
  const { pod } = snapshot;
  const problem = problemOfPod(snapshot);
  const ended = pod.status?.containerStatuses?.find(({ name }) => name === task)?.state?.terminated;
  // A container that is told to stop may exit with any code, 0 included.
  const endedByItself =
    ended &&
    finalExitCode(pod, task) !== undefined &&
    (!problem?.lost || (timeOf(ended.finishedAt) || Infinity) <= (problem.lost.at ?? 0));
  if (!endedByItself) {
    if (!problem && pod.status?.phase === "Succeeded")
      return { ...standing(pod, problem, "completed"), finished: true };
    const standsAt = standing(pod, problem, stateOf(pod, snapshot.events));
    // One that is to be restarted has an exit too, which counts if the wait ends there.
    return ended?.exitCode && !problem?.lost
      ? { ...standsAt, exit: { code: ended.exitCode, message: ended.message } }
      : standsAt;
  }
  const exit = { code: ended.exitCode, message: ended.message };
  if (exit.code === 0) return { state: "completed", problems: [], pods: [pod], finished: true, exit };
  return { ...standing(pod, problemOfContainers(snapshot), `exited with code ${exit.code}`), exit };
}

function standing(pod: Pod, problem: Problem | undefined, state: string): Assessment {
  const unexplained = pod.status?.phase === "Failed" && {
    ends: "now" as const,
    failure: failure("PodFailed", pod.status.message || "the pod failed, and its status gives no reason", {
      phase: "run",
    }),
  };
  const found = problem ?? (unexplained && aboutPod(unexplained, pod));
  return { state, problems: found ? [found] : [], pods: [pod] };
}

function taskContainerOf({ metadata, spec }: Pod, chosen?: string): string {
  const names = spec?.containers.map(({ name }) => name) ?? [];
  if (chosen !== undefined && !names.includes(chosen)) {
    throw new Failure("NotFound", `pod/${metadata?.name} has no container "${chosen}"`, {
      fault: "user",
      retryable: false,
      hint: `its containers are: ${names.join(", ")}`,
    });
  }
  const marked = names.find(
    (name) => name === metadata?.annotations?.["kubectl.kubernetes.io/default-container"],
  );
  return chosen ?? marked ?? names.find((name) => !SIDECARS.includes(name)) ?? names[0] ?? "";
}

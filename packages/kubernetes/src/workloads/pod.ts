import { aboutPod, problemOfContainers, problemOfPod } from "@failform/kube-rules/diagnosis/pod";
import { stateOf } from "@failform/kube-rules/diagnosis/pod-state";
import type { Problem } from "@failform/kube-rules/diagnosis/problem";
import { finalExitCode, restartPolicyOf } from "@failform/kube-rules/diagnosis/restart";
import type { PodSnapshot } from "@failform/kube-rules/diagnosis/snapshot";
import { conditionOf, type Pod, timeOf } from "@failform/kube-rules/objects";
import { failures } from "../failures/table.js";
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
  const spec = pod.spec?.containers.find(({ name }) => name === task);
  if (restartPolicyOf(pod, spec) !== "Always")
    return { ...assessTask({ ...snapshot, taskContainers: [task] }, task), leaving };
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
  if (problem || pod.status?.phase !== "Failed")
    return { state, problems: problem ? [problem] : [], pods: [pod] };
  const message = pod.status.message || "the pod failed, and its status gives no reason";
  const failure = failures.envelope("PodFailed", message);
  return { state, problems: [aboutPod({ ends: "now", failure }, pod)], pods: [pod] };
}

function taskContainerOf({ metadata, spec }: Pod, chosen?: string): string {
  const names = spec?.containers.map(({ name }) => name) ?? [];
  if (chosen !== undefined && !names.includes(chosen)) {
    throw failures.error("NotFound", `pod/${metadata?.name} has no container "${chosen}"`, {
      hint: `its containers are: ${names.join(", ")}`,
    });
  }
  const marked = names.find(
    (name) => name === metadata?.annotations?.["kubectl.kubernetes.io/default-container"],
  );
  return chosen ?? marked ?? names.find((name) => !SIDECARS.includes(name)) ?? names[0] ?? "";
}

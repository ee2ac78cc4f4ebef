import type { Envelope } from "@failform/error-envelope";
import { type FailureName, failures } from "../../failures/table.js";
import { conditionOf, type Pod, timeOf } from "../../objects.js";
import type { Problem } from "../problem.js";
import type { PodSnapshot } from "../snapshot.js";

type Loss = Extract<FailureName, "Evicted" | "Preempted" | "NodeLost" | "PodRejected" | "PodDeleted">;

// By the reason in the pod's status, or in its DisruptionTarget condition.
const NAMES = new Map<string, Loss>([
  ["Evicted", "Evicted"],
  ["EvictionByEvictionAPI", "Evicted"],
  ["DeletionByTaintManager", "Evicted"],
  ["TerminationByKubelet", "Evicted"],
  ["Preempting", "Preempted"],
  ["PreemptionByScheduler", "Preempted"],
  ["NodeLost", "NodeLost"],
  ["NodeShutdown", "NodeLost"],
  ["Shutdown", "NodeLost"],
  ["Terminated", "NodeLost"],
  ["DeletionByPodGC", "NodeLost"],
]);

/** The pod was taken away, whatever its containers did. */
export function podLost({ pod }: PodSnapshot): Problem | undefined {
  const { phase, reason = "", message } = pod.status ?? {};
  const { deletionTimestamp, deletionGracePeriodSeconds = 0 } = pod.metadata ?? {};
  const deletedAt = deletionTimestamp
    ? timeOf(deletionTimestamp) - deletionGracePeriodSeconds * 1000
    : undefined;

  if (reason === "DeadlineExceeded") return pastDeadline(pod);
  if (reason && (phase === "Failed" || reason === "NodeLost")) {
    // Any other reason is the kubelet's refusal to admit the pod, such as OutOfcpu.
    return lost(NAMES.get(reason) ?? "PodRejected", message || reason, reason);
  }
  // The condition alone is only an intent, which may be dropped.
  const disruption = deletedAt || phase === "Failed" ? conditionOf(pod, "DisruptionTarget") : undefined;
  if (disruption) {
    const { reason: code = "" } = disruption;
    const name =
      code === "DeletionByTaintManager" && isCutOff(pod) ? "NodeLost" : (NAMES.get(code) ?? "Evicted");
    return lost(name, disruption.message || code, code, deletedAt);
  }
  return deletedAt ? podDeleted(deletedAt) : undefined;
}

export function podDeleted(at?: number): Problem {
  return lost("PodDeleted", "the pod was deleted", undefined, at);
}

/** The node may only be restarting, and the pod is not given up for minutes yet. */
export function nodeSilent({ pod }: PodSnapshot): Problem | undefined {
  if (!isCutOff(pod)) return undefined;
  return { ...lost("NodeLost", `node "${pod.spec?.nodeName}" is not ready`, "NodeNotReady"), ends: "grace" };
}

// The node controller marks the pod as not ready, and leaves the kubelet's last word on its containers.
function isCutOff(pod: Pod): boolean {
  const unready = conditionOf(pod, "Ready", "False");
  return (
    pod.status?.phase === "Unknown" ||
    Boolean(unready && !unready.reason && conditionOf(pod, "ContainersReady"))
  );
}

function pastDeadline({ spec, status }: Pod): Problem {
  const seconds = spec?.activeDeadlineSeconds ?? 0;
  return {
    ends: "now",
    // Times are in whole seconds, and a container that ended in the deadline's own second was stopped.
    lost: { at: timeOf(status?.startTime) + seconds * 1000 - 1 },
    failure: deadlineExceeded("pod", seconds),
  };
}

export function deadlineExceeded(kind: string, seconds?: number): Envelope {
  const message = `the ${kind} was active for longer than its deadline of ${seconds} s`;
  const hint = "raise activeDeadlineSeconds, or find what makes it slow";
  return failures.envelope("DeadlineExceeded", message, { hint });
}

function lost(name: Loss, words: string, code?: string, at?: number): Problem {
  const isOwnDoing =
    /exceeds the (?:total )?limit|exceeded its local ephemeral/.test(words) || code === "SysctlForbidden";
  const facts = { code, retryable: !isOwnDoing };
  const failure =
    name === "Evicted" || name === "PodRejected"
      ? failures.envelope(name, words.trim(), { ...facts, fault: isOwnDoing ? "user" : "infrastructure" })
      : failures.envelope(name, words.trim(), facts);
  return { ends: "now", lost: { at }, failure };
}

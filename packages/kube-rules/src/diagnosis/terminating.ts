import type { Envelope } from "@failform/error-envelope";
import { plainWords } from "../failures/from-words.js";
import { failures } from "../failures/table.js";
import { type Condition, type Event, type KubeObject, latest, type Pod, timeOf } from "../objects.js";
import { aboutPod } from "./pod.js";
import type { Problem } from "./problem.js";
import type { PodSnapshot } from "./snapshot.js";

// After a pod's grace period, its network and volumes are still to be taken down.
const CLEAN_UP_MS = 30_000;

/** A pod that was deleted and is still there. That is only pending until its grace period is well past. */
export function podTerminating({ pod, events }: PodSnapshot): Problem | undefined {
  const problem = terminating(pod, "pod", heldByNode(pod, events));
  return problem && aboutPod(problem, pod);
}

type Hold = { why: string } & Pick<Envelope, "fault" | "hint">;

export function terminating(
  { metadata }: KubeObject & { metadata?: { finalizers?: string[] } },
  kind: string,
  hold = heldByFinalizers(metadata?.finalizers),
  allowedMs = CLEAN_UP_MS,
): Problem | undefined {
  if (!metadata?.deletionTimestamp) return undefined;
  const { why, ...facts } = hold;
  return {
    ends: "deadline",
    pending: {
      // A node is not at fault while the pod is within its grace period.
      what: `${kind} ${metadata.name} to terminate${facts.fault ? "" : ` (${why})`}`,
      isRoutine: true,
      until: timeOf(metadata.deletionTimestamp) + allowedMs,
    },
    failure: failures.envelope("StuckTerminating", `the ${kind} was deleted, but ${why}`, {
      ...facts,
      details: { since: metadata.deletionTimestamp },
    }),
  };
}

export function heldByContent(namespace: { status?: { conditions?: Condition[] } }): Hold {
  const words = (namespace.status?.conditions ?? []).flatMap(
    ({ status, message }) => (status === "True" && message) || [],
  );
  return {
    why: `it is not empty yet${words.length > 0 ? `: ${words.join("; ")}` : ""}`,
    hint: "check the controllers of what is left in it, and any API service that is unavailable",
  };
}

function heldByFinalizers(finalizers: string[] = []): Hold {
  if (finalizers.length === 0) return { why: "it is still there" };
  return {
    why: `it is held by the ${finalizers.length === 1 ? "finalizer" : "finalizers"} ${finalizers.join(", ")}`,
    hint: "check the controller that owns the finalizer; if it is gone for good, remove the finalizer",
  };
}

/** The kubelet sets the grace period to 0 once it has stopped the pod. Only finalizers hold it after that. */
function heldByNode({ metadata, spec }: Pod, events: readonly Event[]): Hold | undefined {
  if (!spec?.nodeName || (!metadata?.deletionGracePeriodSeconds && metadata?.finalizers?.length))
    return undefined;
  const words = plainWords(latest(events, ({ reason }) => reason === "FailedKillPod")?.message);
  return {
    why: `node "${spec.nodeName}" has not stopped it${words && `: ${words}`}`,
    fault: "infrastructure",
    hint: "check the node and its kubelet; force the deletion only once the pod is sure not to be running",
  };
}

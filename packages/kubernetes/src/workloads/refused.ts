import { type DaemonSet, type Job, lastSeen, latest, type StatefulSet, timeOf } from "../api/objects.js";
import type { KubeObject } from "../api/reference.js";
import { failedCreate } from "../diagnosis/failed-create.js";
import type { Problem } from "../diagnosis/problem.js";
import type { Surroundings } from "./assessment.js";
import { createdAt } from "./rollout.js";

/** For a controller that lacks pods and tells of a refusal only in events, which outlive what they say. */
export function refusalInEvents(
  workload: Job | StatefulSet | DaemonSet,
  around: Surroundings,
): Problem | undefined {
  const event = latest(around.eventsOf(workload), ({ reason }) => reason === "FailedCreate");
  if (!event?.message) return undefined;
  const seenAt = lastSeen(event);
  const specChanges = (workload.metadata?.managedFields ?? []).filter(
    ({ fieldsV1, subresource }) => !subresource && fieldsV1?.["f:spec"],
  );
  const isStale =
    specChanges.some(({ time }) => timeOf(time) > seenAt) ||
    around.podsOf(workload).some((pod) => createdAt(pod) >= seenAt);
  return isStale ? undefined : refusal(event.message, workload);
}

export function refusal(words: string, { metadata }: KubeObject): Problem {
  const failure = failedCreate(words);
  return {
    failure,
    ends: failure.retryable ? "grace" : "now",
    subject: { uid: metadata?.uid, namespace: metadata?.namespace },
  };
}

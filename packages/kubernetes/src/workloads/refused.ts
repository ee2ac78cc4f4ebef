import type { Problem } from "@failform/kube-rules/diagnosis/problem";
import { retryAfter } from "@failform/kube-rules/diagnosis/retry";
import { failedCreate } from "@failform/kube-rules/failures/from-words";
import {
  type CronJob,
  createdAt,
  type DaemonSet,
  type Event,
  firstSeen,
  type Job,
  type KubeObject,
  lastSeen,
  latest,
  type StatefulSet,
  timeOf,
} from "@failform/kube-rules/objects";
import { reader } from "../failures/reader.js";
import type { Surroundings } from "./assessment.js";

// The longest that a controller's queue puts off what keeps failing.
const CONTROLLER_BACK_OFF_MS = 1_000_000;

/** For a controller that lacks pods and tells of a refusal only in events, which outlive what they say. */
export function refusalInEvents(
  workload: Job | CronJob | StatefulSet | DaemonSet,
  around: Surroundings,
  madeAt: number[] = around.podsOf(workload).map(createdAt),
): Problem | undefined {
  const event = latest(around.eventsOf(workload), isRefusal);
  if (!event?.message) return undefined;
  const seenAt = lastSeen(event);
  const isStale = specChangedAt(workload) > seenAt || madeAt.some((time) => time >= seenAt);
  return isStale
    ? undefined
    : refusal(event.message, workload, around, firstSeen(around.eventsOf(workload).filter(isRefusal)));
}

/** `since` is when `controller` was first refused. */
export function refusal(words: string, controller: KubeObject, around: Surroundings, since: number): Problem {
  const failure = failedCreate(words, reader);
  const events = around.eventsOf(controller).filter(isRefusal);
  const last = latest(events, isRefusal);
  const backOff = { since, longestMs: CONTROLLER_BACK_OFF_MS, failedAt: last && lastSeen(last), events };
  return {
    failure,
    ends: failure.retryable ? "grace" : "now",
    retry: retryAfter(backOff, around.now),
    subject: { uid: controller.metadata?.uid, namespace: controller.metadata?.namespace },
  };
}

/** 0 if the object does not say. */
export function specChangedAt({ metadata }: Pick<Job, "metadata">): number {
  const changes = (metadata?.managedFields ?? []).filter(
    ({ fieldsV1, subresource }) => !subresource && fieldsV1?.["f:spec"],
  );
  return Math.max(0, ...changes.map(({ time }) => timeOf(time)));
}

function isRefusal({ reason }: Event): boolean {
  return reason === "FailedCreate";
}

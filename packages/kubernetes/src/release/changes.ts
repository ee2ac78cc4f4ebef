// Tells a deploy's changes from what the cluster does by itself.
import { isDeepStrictEqual } from "node:util";
import { controllerOf, createdAt, timeOf } from "@failform/kube-rules/objects";
import type { Change } from "../mirror/mirror.js";
import { revisionOf } from "../mirror/slim.js";
import { isIgnored, isKind, type Workload } from "../workloads/kinds.js";
import { specChangedAt } from "../workloads/refused.js";

const AUTOSCALERS = /^(?:kube-controller-manager|keda|autoscaler)/;
// Times are in whole seconds.
const ROUNDING_MS = 1000;

/** Whether the object was made after `startedAt`. */
export function isMade({ object, before, deleted, isListed }: Change, startedAt: number): boolean {
  return (
    !before && !deleted && !isIgnored(object) && (!isListed || createdAt(object) > startedAt - ROUNDING_MS)
  );
}

/** Whether whoever sets its spec has written to it since. For an object that was not seen before. */
export function isWrittenSince(object: Workload, startedAt: number): boolean {
  return !isIgnored(object) && Math.max(specChangedAt(object), createdAt(object)) > startedAt - ROUNDING_MS;
}

/** Whether someone changed what the object asks for. Labels, annotations and its status ask for nothing. */
export function isRevised({ object, before, deleted }: Change): boolean {
  if (!before || deleted || object.metadata?.deletionTimestamp || isIgnored(object)) return false;
  return !isDeepStrictEqual(wishOf(before), wishOf(object)) && !isAutoscaled(before, object);
}

/** What a controller makes, its owner speaks for. */
export function hasOwner(object: Workload): boolean {
  if (object.metadata?.annotations?.["cronjob.kubernetes.io/instantiate"] === "manual") return false;
  return Boolean(controllerOf(object) ?? (isKind(object, "Pod") && object.metadata?.ownerReferences?.length));
}

/** Whether the change leaves its pods as they were, as scaling does. */
export function keepsPods({ object, before }: Change): boolean {
  return (
    before !== undefined && revisionOf(object) !== undefined && revisionOf(object) === revisionOf(before)
  );
}

function wishOf(object: Workload): unknown {
  // The scheduler and the volume controller write to the spec too.
  if (isKind(object, "Pod")) return object.spec?.containers.map(({ image }) => image);
  if (isKind(object, "PersistentVolumeClaim")) return object.spec?.resources;
  const { metadata: _, status: __, ...rest } = object;
  return rest;
}

function isAutoscaled(before: Workload, object: Workload): boolean {
  const [last] = (object.metadata?.managedFields ?? [])
    .filter(({ subresource }) => subresource === "scale")
    .sort((a, b) => timeOf(b.time) - timeOf(a.time));
  const isOnlyScaled = isDeepStrictEqual({ ...before.spec, replicas: 0 }, { ...object.spec, replicas: 0 });
  return isOnlyScaled && AUTOSCALERS.test(last?.manager ?? "");
}

// Which object speaks for a pod, so that a workload is told of once however many pods it has.
import { CLAIM_KIND } from "@failform/kube-rules/diagnosis/rules/claim";
import { controllerOf } from "@failform/kube-rules/objects";
import type { Store } from "../mirror/store.js";
import { isKind, type Workload } from "../workloads/kinds.js";

export interface Root {
  object: Workload;
  /** It was deleted, and only what it made is left. */
  isGone: boolean;
  /** It is of a kind that is not watched, and known only by what it made. */
  isUnseen?: boolean;
}

export const CONTROLLER_KINDS = ["ReplicaSet", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"];

/** The object of that uid, if it speaks for itself. An owner of a kind that is not watched is known by its pods. */
export function rootOf(store: Store, uid: string): Root | undefined {
  const object = store.get(uid);
  if (object) return speakerFor(object) ? undefined : { object, isGone: false };
  for (const child of store.childrenOf(uid)) {
    const owner = speakerFor(child);
    if (owner?.uid !== uid) continue;
    const { apiVersion, kind, name } = owner;
    const standIn = { apiVersion, kind, metadata: { uid, name, namespace: child.metadata?.namespace } };
    const isGone = isKind(standIn, "Pod", ...CONTROLLER_KINDS);
    return { object: standIn, isGone, isUnseen: !isGone };
  }
  return undefined;
}

function speakerFor(object: Workload): ReturnType<typeof controllerOf> {
  const owner = controllerOf(object);
  if (!owner) return undefined;
  // A static pod's owner is its node.
  if (isKind(object, "Pod")) return isKind(owner, "Node", "Pod") ? undefined : owner;
  if (isKind(object, "Job")) return isKind(owner, "CronJob") ? owner : undefined;
  if (isKind(object, CLAIM_KIND)) return isKind(owner, "Pod") ? owner : undefined;
  return isKind(object, "ReplicaSet") ? owner : undefined;
}

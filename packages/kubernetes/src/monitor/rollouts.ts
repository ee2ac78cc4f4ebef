import { conditionOf } from "@failform/kube-rules/objects";
import { firstFew } from "@failform/runtime/words";
import { isKind, titleOfObject, type Workload } from "../workloads/kinds.js";
import { isObserved } from "../workloads/rollout.js";
import { idOf } from "./events.js";

const IMAGES_SHOWN = 3;
const REVISION = "deployment.kubernetes.io/revision";

export function hasRollouts(object: Workload): boolean {
  return isKind(object, "Deployment", "StatefulSet", "DaemonSet");
}

/** For one that is met for the first time. A workload that is not up may also have broken long after its rollout. */
export function isRollingOut(object: Workload): boolean {
  const {
    currentRevision,
    updateRevision,
    updatedNumberScheduled = 0,
    desiredNumberScheduled = 0,
  } = object.status ?? {};
  if (!isObserved(object)) return true;
  if (isKind(object, "StatefulSet"))
    return currentRevision !== updateRevision && !object.spec?.updateStrategy?.rollingUpdate?.partition;
  if (isKind(object, "DaemonSet")) return updatedNumberScheduled < desiredNumberScheduled;
  const progress = conditionOf(object, "Progressing") ?? conditionOf(object, "Progressing", "False");
  return progress !== undefined && progress.reason !== "NewReplicaSetAvailable";
}

/** Pods below a partition keep their revision, and that may be all of them. */
export function hasNewPods(object: Workload): boolean {
  return (
    !isKind(object, "StatefulSet") || object.spec?.replicas === 0 || Boolean(object.status?.updatedReplicas)
  );
}

/** A Deployment's is raised by its controller, some time after the template has changed. */
export function rolloutNumberOf({ metadata }: Workload): string | number | undefined {
  return metadata?.annotations?.[REVISION] ?? metadata?.generation;
}

export function rolloutOf(
  object: Workload,
  verb: "is rolling out" | "rolled out",
): { id: string; message: string } {
  const { uid, annotations } = object.metadata ?? {};
  const images = object.spec?.template.spec?.containers.flatMap(({ image }) => image ?? []) ?? [];
  const revision = annotations?.[REVISION];
  const what = `${revision ? `revision ${revision}, with ` : ""}${firstFew(images, IMAGES_SHOWN)}`;
  return {
    id: idOf(uid, "change", rolloutNumberOf(object)),
    message: `${titleOfObject(object)} ${verb} ${what}`,
  };
}

import type { Failure } from "@failform/error-envelope";
import type {
  CronJob,
  DaemonSet,
  Deployment,
  Job,
  KubeObject,
  LabelSelector,
  Pod,
  StatefulSet,
} from "@failform/kube-rules/objects";
import type { Ref } from "../api/reference.js";
import { failures } from "../failures/table.js";
import type { Assessment, Surroundings } from "./assessment.js";
import { assessDaemonSet } from "./daemon-set.js";
import { assessDeployment } from "./deployment.js";
import { assessJob } from "./job.js";
import { assessPod } from "./pod.js";
import { assessStatefulSet } from "./stateful-set.js";
import type { Target, WorkloadKind } from "./target.js";

/** Readable as any of the kinds. Which one it is, is known from the request that fetched it. */
export type Workload = Pod & Job & CronJob & Deployment & StatefulSet & DaemonSet;

interface Kind {
  apiVersion: string;
  assess(workload: Workload, around: Surroundings, container?: string): Assessment;
}

export const KINDS: Record<WorkloadKind, Kind> = {
  Pod: { apiVersion: "v1", assess: assessPod },
  Job: { apiVersion: "batch/v1", assess: assessJob },
  Deployment: { apiVersion: "apps/v1", assess: assessDeployment },
  StatefulSet: { apiVersion: "apps/v1", assess: assessStatefulSet },
  DaemonSet: { apiVersion: "apps/v1", assess: assessDaemonSet },
};

const WORKLOAD_KINDS: WorkloadKind[] = ["Pod", "Job", "Deployment", "StatefulSet", "DaemonSet"];

export const PODS: Ref = { apiVersion: "v1", kind: "Pod" };
export const NODES: Ref = { apiVersion: "v1", kind: "Node" };
export const NAMESPACES: Ref = { apiVersion: "v1", kind: "Namespace" };
export const EVENTS: Ref = { apiVersion: "v1", kind: "Event" };
export const REPLICA_SETS: Ref = { apiVersion: "apps/v1", kind: "ReplicaSet" };

/** The annotation that, set to `true`, leaves an object out of what is watched unasked. */
export const IGNORE = "failform/ignore";

export function isIgnored(object: Workload): boolean {
  return [object.metadata, templateHolderOf(object)?.template?.metadata].some(
    (each) => each?.annotations?.[IGNORE] === "true",
  );
}

/** The part of the spec that has the pod template. A CronJob's is its Job's. */
export function templateHolderOf({
  spec,
}: Workload): { template?: Pick<Pod, "metadata" | "spec"> } | undefined {
  return spec?.jobTemplate?.spec ?? spec;
}

/** Empty for the core group. */
export function groupOf({ apiVersion = "" }: KubeObject): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf("/"), 0));
}

/** Whether it is of Kubernetes' oldest groups. A custom resource's has a dot, and its kind may have any name. */
export function isBuiltIn(object: KubeObject): boolean {
  return !groupOf(object).includes(".");
}

export function isKind(object: KubeObject, ...kinds: string[]): boolean {
  return kinds.includes(object.kind ?? "") && isBuiltIn(object);
}

export function workloadKindOf(object: KubeObject): WorkloadKind | undefined {
  return WORKLOAD_KINDS.find((kind) => isKind(object, kind));
}

export function refTo({ kind, name, namespace }: Target): Ref {
  if (!Object.hasOwn(KINDS, kind))
    throw failures.error("Invalid", `the kind "${kind}" is not one of ${Object.keys(KINDS).join(", ")}`);
  if (typeof name !== "string") throw failures.error("Invalid", `the ${kind} needs a name`);
  return { ...collectionOf(kind, namespace), name };
}

export function collectionOf(kind: WorkloadKind, namespace?: string): Ref {
  return { apiVersion: KINDS[kind].apiVersion, kind, namespace };
}

/** As kubectl writes it: `deployment/web`. */
export function titleOf({ kind, name }: { kind: string; name?: string }): string {
  return `${String(kind).toLowerCase()}/${name}`;
}

export function titleOfObject({ kind = "", metadata }: KubeObject): string {
  return titleOf({ kind, name: metadata?.name });
}

export function notFound(target: Pick<Ref, "kind" | "name" | "namespace">): Failure {
  const where = target.namespace === undefined ? "" : ` in namespace "${target.namespace}"`;
  return failures.error("NotFound", `${titleOf(target)} was not found${where}`, {
    hint: "check the name, the namespace and the context",
  });
}

export function selectorOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): string {
  const expressions = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === "Exists") return key;
    return operator === "DoesNotExist" ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join(",")})`;
  });
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...expressions].join(",");
}

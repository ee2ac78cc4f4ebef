import type { Failure } from "@failform/error-envelope";
import type { Ref } from "../api/reference.js";
import { failures } from "../failures/table.js";
import type { DaemonSet, Deployment, Job, LabelSelector, Pod, StatefulSet } from "../objects.js";
import type { Assessment, Surroundings } from "./assessment.js";
import { assessDaemonSet } from "./daemon-set.js";
import { assessDeployment } from "./deployment.js";
import { assessJob } from "./job.js";
import { assessPod } from "./pod.js";
import { assessStatefulSet } from "./stateful-set.js";
import type { Target, WorkloadKind } from "./target.js";

/** Readable as any of the kinds. Which one it is, is known from the request that fetched it. */
export type Workload = Pod & Job & Deployment & StatefulSet & DaemonSet;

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

export const PODS: Ref = { apiVersion: "v1", kind: "Pod" };
export const EVENTS: Ref = { apiVersion: "v1", kind: "Event" };
export const REPLICA_SETS: Ref = { apiVersion: "apps/v1", kind: "ReplicaSet" };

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

export function notFound(target: Target): Failure {
  return failures.error("NotFound", `${titleOf(target)} was not found in namespace "${target.namespace}"`, {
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

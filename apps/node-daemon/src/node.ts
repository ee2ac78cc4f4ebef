import type { KubeObject } from "@failform/kubernetes";

export const ANNOTATIONS = {
  state: "failform/state",
  reason: "failform/reason",
  error: "failform/error",
  finalization: "failform/finalization-failure",
  cordoned: "failform/cordoned",
};

interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

export interface KubeNode extends KubeObject {
  spec?: { unschedulable?: boolean };
  status?: { conditions?: Condition[]; nodeInfo?: { machineID?: string; bootID?: string } };
}

export function annotationOf(node: KubeNode | undefined, key: string): string | undefined {
  return node?.metadata?.annotations?.[key] || undefined;
}

export function conditionOf(node: KubeNode | undefined, type: string): Condition | undefined {
  return node?.status?.conditions?.find((condition) => condition.type === type);
}

export function isReady(node: KubeNode | undefined): boolean {
  return conditionOf(node, "Ready")?.status === "True";
}

export function isFailing(node: KubeNode | undefined): boolean {
  return ["Degraded", "Unreconcilable"].includes(annotationOf(node, ANNOTATIONS.state) ?? "");
}

import { type Envelope, Failure, toEnvelope } from "@failform/error-envelope";
import type { Cluster, KubeObject, Ref } from "@failform/kubernetes";

export const ANNOTATIONS = {
  state: "failform/state",
  reason: "failform/reason",
  error: "failform/error",
  finalization: "failform/finalization-failure",
  cordoned: "failform/cordoned",
};

export const CONDITION = "ConfigDegraded";

/** Short, as the daemon has a host to watch while the API server is away. */
export const CALL = { timeoutMs: 10_000 };

export interface Condition {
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

export function nodeRef(name?: string): Ref {
  return { apiVersion: "v1", kind: "Node", name };
}

export async function getNode(cluster: Cluster, name: string): Promise<KubeNode> {
  const node = await cluster.get<KubeNode>(nodeRef(name), CALL);
  if (node) return node;
  const hint = "give this host's name in the cluster with --node or NODE_NAME";
  throw new Failure("NodeNotFound", `the cluster has no node "${name}"`, { fault: "user", hint });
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

/** The failure that a node has published. If its envelope is damaged, the reason stands in for it. */
export function failureOf(node: KubeNode): Envelope | null {
  if (!isFailing(node)) return null;
  try {
    return toEnvelope(JSON.parse(annotationOf(node, ANNOTATIONS.error) ?? ""));
  } catch {
    return toEnvelope({ message: annotationOf(node, ANNOTATIONS.reason) ?? "no reason is given" });
  }
}

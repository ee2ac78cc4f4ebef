import { type Envelope, toEnvelope } from "@failform/error-envelope";
import type { Cluster, Wire } from "@failform/kubernetes";
import type { V1Pod } from "@kubernetes/client-node";
import { failures } from "../failures/table.js";
import { ANNOTATIONS, annotationOf, type KubeNode } from "../node.js";
import { CALL, nodeRef } from "./nodes.js";

/** Marks the cordon as ours, so that one which someone else set is left in place afterwards. */
export async function cordon(cluster: Cluster, node: KubeNode): Promise<void> {
  if (!node.spec?.unschedulable) await setCordon(cluster, node, true);
}

export async function uncordon(cluster: Cluster, node: KubeNode): Promise<void> {
  if (annotationOf(node, ANNOTATIONS.cordoned)) await setCordon(cluster, node, null);
}

export async function isOnlyNode(cluster: Cluster): Promise<boolean> {
  const page = await cluster.get<{ items: unknown[] }>(nodeRef(), { ...CALL, query: { limit: 2 } });
  return page?.items.length === 1;
}

/** Asks each pod once to leave, and gives those that were still there. Throws if any is refused. */
export async function evictPods(cluster: Cluster, node: string): Promise<string[]> {
  const all = await cluster.list<Wire<V1Pod>>(
    { apiVersion: "v1", kind: "Pod" },
    { ...CALL, fieldSelector: `spec.nodeName=${node}` },
  );
  const remaining: string[] = [];
  const errors: Envelope[] = [];
  for (const { metadata } of all.filter(mustLeave)) {
    const { namespace = "", name = "", deletionTimestamp } = metadata ?? {};
    const pod = `${namespace}/${name}`;
    remaining.push(pod);
    if (deletionTimestamp) continue;
    await cluster.evict({ namespace, name }, CALL).catch((error: unknown) => {
      const refusal = toEnvelope(error, { stack: false });
      if (refusal.name === "ClusterUnreachable") throw error;
      const message = refusal.message.includes(pod)
        ? refusal.message
        : `cannot evict pod ${pod}: ${refusal.message}`;
      errors.push({ ...refusal, message, details: { ...refusal.details, pod } });
    });
  }
  if (errors.length === 0) return remaining;
  throw failures.error("DrainBlocked", `cannot drain node ${node}`, { errors });
}

// DaemonSets and static pods would come straight back, and finished pods disturb nobody.
function mustLeave({ metadata, status }: Wire<V1Pod>): boolean {
  return (
    !metadata?.ownerReferences?.some(({ kind, controller }) => controller && kind === "DaemonSet") &&
    metadata?.annotations?.["kubernetes.io/config.mirror"] === undefined &&
    status?.phase !== "Succeeded" &&
    status?.phase !== "Failed"
  );
}

async function setCordon(cluster: Cluster, node: KubeNode, on: true | null): Promise<void> {
  const patch = {
    metadata: { annotations: { [ANNOTATIONS.cordoned]: on && "true" } },
    spec: { unschedulable: on },
  };
  await cluster.patch(nodeRef(node.metadata?.name), patch, CALL);
}

import type { Pod, ReplicaSet } from "@failform/kube-rules/objects";
import type { CallOptions, Cluster } from "../api/cluster.js";
import { PODS, REPLICA_SETS, selectorOf, type Workload } from "../workloads/kinds.js";
import type { Target } from "../workloads/target.js";

/** The pods and ReplicaSets that a workload's selector matches. */
export type Dependents = { pods: Pod[]; replicaSets: ReplicaSet[] };

export async function readDependents(
  cluster: Cluster,
  { kind, namespace }: Target,
  workload: Workload,
  options: CallOptions,
): Promise<Dependents> {
  const selected = { ...options, labelSelector: selectorOf(workload.spec?.selector) };
  const [pods, replicaSets] = await Promise.all([
    kind === "Pod" ? [] : cluster.list<Pod>({ ...PODS, namespace }, selected),
    kind === "Deployment" ? cluster.list<ReplicaSet>({ ...REPLICA_SETS, namespace }, selected) : [],
  ]);
  return { pods, replicaSets };
}

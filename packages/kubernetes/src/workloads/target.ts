/** The kinds that can be waited for. */
export type WorkloadKind = "Pod" | "Job" | "Deployment" | "StatefulSet" | "DaemonSet";

/** One workload. */
export interface Target {
  /** As the API spells it. */
  kind: WorkloadKind;
  /** Its `metadata.name`. */
  name: string;
  /** By default the cluster's. */
  namespace?: string;
  /** For a pod that runs to completion, the container that does its task. By default the first. */
  container?: string;
}

export type WorkloadKind = "Pod" | "Job" | "Deployment" | "StatefulSet" | "DaemonSet";

export interface Target {
  kind: WorkloadKind;
  name: string;
  /** By default the cluster's. */
  namespace?: string;
  /** For a pod that runs to completion, the container that does its task. By default the first. */
  container?: string;
}

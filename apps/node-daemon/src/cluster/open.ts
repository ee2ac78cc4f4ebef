import { InputError } from "@failform/cli-kit";
import { toEnvelope } from "@failform/error-envelope";
import type { Cluster } from "@failform/kubernetes";

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
}

export async function openCluster({ kubeconfig, context }: ClusterFlags): Promise<Cluster> {
  const { connect } = await import("@failform/kubernetes");
  return connect({ kubeconfig, context }).catch((error: unknown) => {
    throw InputError.from({ ...toEnvelope(error), phase: "input" });
  });
}

import type { Cluster } from "@failform/kubernetes";
import type { Workload } from "../../model/workload.js";
import { LONGEST_WAIT_MS } from "../scheduler.js";
import { labelsOf, refIn, selectorOf } from "./objects.js";
import { RUN_LABEL } from "./pods.js";
import { needsLogin, PULL_SECRET } from "./secrets.js";

/** Removes the secrets that nothing refers to any more, and the run pods of servers that died. */
export async function prune(cluster: Cluster, workload: Workload, signal: AbortSignal): Promise<void> {
  const { app, version } = workload;
  const [replicaSets, runs] = await Promise.all([
    cluster.list(refIn(app, "ReplicaSet"), { signal, labelSelector: selectorOf(labelsOf(app)) }),
    cluster.list(refIn(app, "Pod"), { signal, labelSelector: selectorOf(labelsOf(app), RUN_LABEL) }),
  ]);
  const inUse = [
    `v${version}`,
    ...[...replicaSets, ...runs].flatMap(({ metadata }) => metadata?.labels?.version ?? []),
  ];
  const labelSelector = selectorOf(labelsOf(app, { type: "env" }), `version notin (${inUse.join(",")})`);
  await cluster.delete(refIn(app, "Secret"), { signal, labelSelector });
  if (!needsLogin(workload)) await cluster.delete(refIn(app, "Secret", PULL_SECRET), { signal });
  for (const { metadata } of runs) {
    if (Date.now() - Date.parse(metadata?.creationTimestamp ?? "") > 2 * LONGEST_WAIT_MS)
      await cluster.delete(refIn(app, "Pod", metadata?.name), { signal });
  }
}

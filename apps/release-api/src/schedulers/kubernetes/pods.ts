import type { Cluster, Wire } from "@failform/kubernetes";
import type { V1ContainerStatus, V1Pod } from "@kubernetes/client-node";
import type { AppRef } from "../../model/workload.js";
import type { Pod } from "../scheduler.js";
import { labelsOf, refIn, selectorOf } from "./objects.js";

// Not `type=run`, which is also a valid process type.
export const RUN_LABEL = "failform/run";

type KubePod = Wire<V1Pod>;

const LOGS_AT_ONCE = 8;
const LOG_BYTES = 2 ** 22;

/** A pod that was told to stop is listed only once it is overdue: until then it is as good as gone. */
export async function listPods(cluster: Cluster, app: AppRef): Promise<Pod[]> {
  return (await processPods(cluster, app))
    .filter(({ status }) => status?.phase !== "Succeeded" && status?.phase !== "Failed")
    .filter(({ metadata }) => !(Date.parse(metadata?.deletionTimestamp ?? "") + 5000 > Date.now()))
    .map((pod) => {
      const { name = "", labels = {}, creationTimestamp = "" } = pod.metadata ?? {};
      const started = pod.status?.startTime ?? creationTimestamp;
      const version = Number(labels.version?.slice(1));
      return { name, type: labels.type ?? "", version, started, state: stateOf(pod) };
    });
}

/** The last lines of all the app's pods, in order of time. */
export async function readLogs(cluster: Cluster, app: AppRef, count: number): Promise<string[]> {
  const pods = (await processPods(cluster, app)).filter((pod) => {
    const { state, lastState } = statusOf(pod) ?? {};
    return state?.running || state?.terminated || lastState?.terminated;
  });
  const read = async (pod: KubePod): Promise<string[]> => {
    const name = pod.metadata?.name ?? "";
    const options = {
      container: statusOf(pod)?.name,
      tailLines: count,
      limitBytes: LOG_BYTES,
      timestamps: true,
    };
    // One pod on a lost node must not hide what the others say.
    const text = await cluster
      .logs({ namespace: app.id, name }, { ...options, timeoutMs: 10_000 })
      .catch((error: Error) => `${new Date().toISOString()} its log cannot be read: ${error.message}`);
    return text
      .split("\n")
      .filter(Boolean)
      .map((line) => line.replace(" ", ` ${app.id}[${name}]: `));
  };
  let lines: string[] = [];
  while (pods.length > 0) {
    const batch = await Promise.all(pods.splice(0, LOGS_AT_ONCE).map(read));
    lines = lines
      .concat(...batch)
      .sort(byTime)
      .slice(-count);
  }
  return lines;
}

function processPods(cluster: Cluster, app: AppRef): Promise<KubePod[]> {
  return cluster.list<KubePod>(refIn(app, "Pod"), {
    labelSelector: selectorOf(labelsOf(app), `!${RUN_LABEL}`),
  });
}

/** Of the app's own container: an admission webhook may have added others. */
function statusOf({ metadata, status }: KubePod): Wire<V1ContainerStatus> | undefined {
  const own = `${metadata?.labels?.app}-${metadata?.labels?.type}`;
  return status?.containerStatuses?.find(({ name }) => own.startsWith(name));
}

function stateOf(pod: KubePod): string {
  const status = statusOf(pod);
  if (pod.metadata?.deletionTimestamp) return "terminating";
  if (status?.state?.running) return status.ready ? "up" : "starting";
  const reason = (status?.state?.waiting ?? status?.state?.terminated)?.reason;
  if (reason === "ContainerCreating") return "creating";
  return reason === "Error" ? "error" : (reason ?? "initializing");
}

function byTime(one: string, other: string): number {
  const timeOf = (line: string): number => Date.parse(line.slice(0, line.indexOf(" ")));
  return timeOf(one) - timeOf(other) || 0;
}

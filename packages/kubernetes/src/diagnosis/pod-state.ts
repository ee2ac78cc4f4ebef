import { conditionOf, type Event, latest, type Pod } from "../api/objects.js";

/** What a pod is doing, in a few words. */
export function stateOf(pod: Pod, events: readonly Event[]): string {
  const { phase = "Pending", initContainerStatuses = [] } = pod.status ?? {};
  if (phase !== "Pending" && phase !== "Running") return phase.toLowerCase();
  if (phase === "Running") {
    if ((pod.spec?.restartPolicy ?? "Always") !== "Always") return "running";
    return conditionOf(pod, "Ready") ? "ready" : "running, but not ready";
  }
  const gates = pod.spec?.schedulingGates?.map(({ name }) => name).join(", ");
  if (!pod.spec?.nodeName) return gates ? `held by the scheduling gates ${gates}` : "not scheduled yet";
  const init = initContainerStatuses.findLast(({ state }) => state?.running);
  if (init) return `running init container "${init.name}"`;
  const step = latest(events, ({ reason }) => reason === "Pulling");
  const image = /"(.+)"/.exec(step?.message ?? "")?.[1];
  return `starting on node ${pod.spec.nodeName}${image ? `, which has begun to pull image "${image}"` : ""}`;
}

import { conditionOf, type Event, latest, type Pod } from "../objects.js";
import { isService } from "./restart.js";

/** What a pod is doing, in a few words. */
export function stateOf(pod: Pod, events: readonly Event[]): string {
  const { phase = "Pending", initContainerStatuses = [] } = pod.status ?? {};
  if (phase !== "Pending" && phase !== "Running") return phase.toLowerCase();
  if (phase === "Running") {
    if (!isService(pod)) return "running";
    return conditionOf(pod, "Ready") ? "ready" : "running, but not ready";
  }
  const gates = pod.spec?.schedulingGates?.map(({ name }) => name).join(", ");
  if (!pod.spec?.nodeName) return gates ? `held by the scheduling gates ${gates}` : "not scheduled yet";
  // A sidecar that has started runs on, and holds nothing back.
  const isSidecar = (name: string): boolean =>
    pod.spec?.initContainers?.find((each) => each.name === name)?.restartPolicy === "Always";
  const init = initContainerStatuses.findLast(
    ({ name, state, started }) => state?.running && !(started && isSidecar(name)),
  );
  if (init) return `running init container "${init.name}"`;
  const step = latest(events, ({ reason }) => reason === "Pulling");
  const image = /"(.+)"/.exec(step?.message ?? "")?.[1];
  return `starting on node ${pod.spec.nodeName}${image ? `, which has begun to pull image "${image}"` : ""}`;
}

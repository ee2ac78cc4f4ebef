import { type Container, type ContainerStatus, controllerOf, type Event, type Pod } from "../objects.js";

/** The pod with as much of a spec as the rules need, where the paste has only its status. */
export function wholePod(pod: Pod): Pod {
  const { containerStatuses = [], initContainerStatuses = [], phase } = pod.status ?? {};
  const hasStarted = containerStatuses.some(({ state }) => state?.running);
  const specsOf = (statuses: ContainerStatus[], given: Container[] = [], isInit = false): Container[] =>
    statuses.flatMap((status) => {
      const { name = "", image, state } = status;
      // Without its policy, or the heading above it, this may as well be an init container or a task.
      if (!pod.spec?.restartPolicy && state?.terminated?.exitCode === 0 && !hasRestarted(status)) return [];
      const isSidecar = isInit && hasStarted && !state?.terminated;
      const own = given.find((each) => each.name === name);
      return { name, image, restartPolicy: isSidecar ? "Always" : undefined, ...own };
    });
  const restarts =
    phase !== "Failed" && (hasStarted || [...initContainerStatuses, ...containerStatuses].some(hasRestarted));
  const policy = controllerOf(pod)?.kind === "Job" ? "OnFailure" : "Always";
  const named = (status: ContainerStatus): ContainerStatus => ({ ...status, name: status.name ?? "" });
  return {
    ...pod,
    spec: {
      restartPolicy: restarts ? policy : "Never",
      ...pod.spec,
      containers: specsOf(containerStatuses, pod.spec?.containers),
      initContainers: specsOf(initContainerStatuses, pod.spec?.initContainers, true),
    },
    status: {
      ...pod.status,
      containerStatuses: containerStatuses.map(named),
      initContainerStatuses: initContainerStatuses.map(named),
    },
  };
}

export function statusesOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

/** `describe` does not say which container an event is about. One that names none may be about any. */
export function withContainers(events: readonly Event[], pod: Pod): Event[] {
  const names = statusesOf(pod).map(({ name }) => name);
  return events.flatMap((event) => {
    const said = /\b[Cc]ontainer:? "?([a-z\d-]+)/.exec(event.message ?? "")?.[1] ?? "";
    return (said && names.includes(said) ? [said] : names.length > 0 ? names : [""]).map((name) => ({
      ...event,
      involvedObject: { ...event.involvedObject, fieldPath: `spec.containers{${name}}` },
    }));
  });
}

/** As `kube why` names it. A Deployment's ReplicaSets have its name and a hash. */
export function workloadOf(pod: Pod): string | undefined {
  const { kind, name = "" } = controllerOf(pod) ?? {};
  const deployment = kind === "ReplicaSet" && /^(.+)-[b-df-hj-np-tv-xz24-9]{6,10}$/.exec(name)?.[1];
  return deployment ? `deployment/${deployment}` : kind && `${kind.toLowerCase()}/${name}`;
}

function hasRestarted({ restartCount, lastState, state }: ContainerStatus): boolean {
  return restartCount > 0 || Boolean(lastState?.terminated) || state?.waiting?.reason === "CrashLoopBackOff";
}

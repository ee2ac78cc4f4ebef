import type { Container, ContainerStatus, Event, Pod } from "../objects.js";
import type { Reader } from "../reader.js";
import type { ScaleUp } from "./autoscalers.js";

export interface PodSnapshot {
  pod: Pod;
  /** The pod's own. */
  events: readonly Event[];
  /** Those of the volume claims that it mounts. */
  claimEvents?: readonly Event[];
  /** A node that is on its way for another pod of the same controller. */
  siblingScaleUp?: ScaleUp;
  now: number;
  reader: Reader;
  /** A crash after this time counts even if the container has run well since. */
  crashesSince?: number;
  /** The containers that do the work. The rest are sidecars, and count only while they hold these back. */
  taskContainers?: readonly string[];
  /** Only a part of its spec was pasted, so what is not there may still be set. */
  isPartial?: boolean;
}

export interface ContainerSnapshot extends PodSnapshot {
  spec: Container;
  status: ContainerStatus;
  isInit: boolean;
}

export function containersOf(snapshot: PodSnapshot): ContainerSnapshot[] {
  const { pod, taskContainers } = snapshot;
  const pair = (
    isInit: boolean,
    specs: Container[] = [],
    statuses: ContainerStatus[] = [],
  ): ContainerSnapshot[] =>
    specs.flatMap((spec) => {
      const status = statuses.find(({ name }) => name === spec.name);
      return status ? { ...snapshot, spec, status, isInit } : [];
    });
  const main = pair(false, pod.spec?.containers, pod.status?.containerStatuses).filter(
    ({ spec }) => taskContainers?.includes(spec.name) ?? true,
  );
  if (taskContainers && main.some(({ status }) => status.containerID)) return main;
  return [...pair(true, pod.spec?.initContainers, pod.status?.initContainerStatuses), ...main];
}

export function isAbout({ involvedObject }: Event, { spec }: ContainerSnapshot): boolean {
  return involvedObject.fieldPath?.endsWith(`{${spec.name}}`) === true;
}

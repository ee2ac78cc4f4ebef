import { type Container, type ContainerStatus, controllerOf, type Event, type Pod } from "../api/objects.js";
import type { ScaleUp } from "./autoscalers.js";
import { byUrgency, type Problem, withDetails } from "./problem.js";
import { refusedClaim, unboundClaim } from "./rules/claim.js";
import { crashed } from "./rules/crash.js";
import { gateClosed } from "./rules/gate.js";
import { badReference, imagePull } from "./rules/image.js";
import { nodeSilent, podLost } from "./rules/loss.js";
import { probeFailing } from "./rules/probe.js";
import { unschedulable } from "./rules/schedule.js";
import { cannotCreate, noSandbox } from "./rules/start.js";

export interface PodSnapshot {
  pod: Pod;
  /** The pod's own. */
  events: readonly Event[];
  /** Those of the volume claims that it mounts. */
  claimEvents?: readonly Event[];
  /** A node that is on its way for another pod of the same controller. */
  siblingScaleUp?: ScaleUp;
  now: number;
  /** The containers that do the work. The rest are sidecars, and count only while they hold these back. */
  judged?: readonly string[];
}

export interface ContainerSnapshot extends PodSnapshot {
  spec: Container;
  status: ContainerStatus;
  isInit: boolean;
}

const podRules = [podLost, nodeSilent, unboundClaim, refusedClaim, unschedulable, noSandbox, gateClosed];
const containerRules = [badReference, imagePull, cannotCreate, crashed, probeFailing];

/** The most urgent thing that is wrong with a pod. */
export function problemOfPod(snapshot: PodSnapshot): Problem | undefined {
  const problem = firstOf(podRules, snapshot);
  return problem ? aboutPod(problem, snapshot.pod) : problemOfContainers(snapshot);
}

export function problemOfContainers(snapshot: PodSnapshot): Problem | undefined {
  const problems = containersOf(snapshot).flatMap((container) => {
    const problem = firstOf(containerRules, container);
    if (!problem) return [];
    const { name, image } = container.spec;
    return { ...problem, failure: withDetails(problem.failure, { container: name, image }) };
  });
  const [worst] = problems.sort(byUrgency);
  return worst && aboutPod(worst, snapshot.pod);
}

export function aboutPod(problem: Problem, pod: Pod): Problem {
  const { uid, name, namespace } = pod.metadata ?? {};
  return {
    ...problem,
    subject: { uid, namespace, pod: name, owner: controllerOf(pod)?.uid },
    failure: withDetails(problem.failure, { pod: name, namespace, node: pod.spec?.nodeName }),
  };
}

export function containersOf(snapshot: PodSnapshot): ContainerSnapshot[] {
  const { pod, judged } = snapshot;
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
    ({ spec }) => judged?.includes(spec.name) ?? true,
  );
  if (judged && main.some(({ status }) => status.containerID)) return main;
  return [...pair(true, pod.spec?.initContainers, pod.status?.initContainerStatuses), ...main];
}

function firstOf<T>(rules: ((subject: T) => Problem | undefined)[], subject: T): Problem | undefined {
  for (const rule of rules) {
    const problem = rule(subject);
    if (problem) return problem;
  }
  return undefined;
}

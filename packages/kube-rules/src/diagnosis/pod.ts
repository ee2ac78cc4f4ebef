import { controllerOf, type Pod } from "../objects.js";
import { byUrgency, type Problem, withDetails } from "./problem.js";
import { refusedClaim, unboundClaim } from "./rules/claim.js";
import { crashed } from "./rules/crash.js";
import { gateClosed } from "./rules/gate.js";
import { badReference, imagePull } from "./rules/image.js";
import { nodeSilent, podLost } from "./rules/loss.js";
import { probeFailing } from "./rules/probe.js";
import { unschedulable } from "./rules/schedule.js";
import { cannotCreate, noSandbox } from "./rules/start.js";
import { containersOf, type PodSnapshot } from "./snapshot.js";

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

function firstOf<T>(rules: ((subject: T) => Problem | undefined)[], subject: T): Problem | undefined {
  for (const rule of rules) {
    const problem = rule(subject);
    if (problem) return problem;
  }
  return undefined;
}

import { conditionOf, timeOf } from "../../api/objects.js";
import type { PodSnapshot } from "../pod.js";
import { failure, type Problem } from "../problem.js";

// A load balancer's controller opens its gate after a few health checks.
const OPENING_MS = 60_000;

/** The containers are ready, and the pod is not until some controller sets a condition. */
export function gateClosed({ pod, judged }: PodSnapshot): Problem | undefined {
  const ready = conditionOf(pod, "ContainersReady");
  const gate = pod.spec?.readinessGates?.find(({ conditionType }) => !conditionOf(pod, conditionType));
  if (judged || !ready || !gate) return undefined;
  const type = gate.conditionType;
  const condition = pod.status?.conditions?.find((each) => each.type === type);
  const why = condition
    ? condition.message || condition.reason || `it is ${condition.status}`
    : "nothing has set it";
  return {
    ends: "deadline",
    pending: { what: `readiness gate "${type}"`, until: timeOf(ready.lastTransitionTime) + OPENING_MS },
    failure: failure("ReadinessGatesNotReady", `readiness gate "${type}" has not passed: ${why}`, {
      phase: "ready",
      code: condition?.reason,
      hint: "the containers are ready: check the controller that sets this condition, such as a load balancer's",
    }),
  };
}

import { failures } from "../../failures/table.js";
import { conditionOf, timeOf } from "../../objects.js";
import type { Problem } from "../problem.js";
import type { PodSnapshot } from "../snapshot.js";

// A load balancer's controller opens its gate after a few health checks.
const OPENING_MS = 60_000;

/** The containers are ready, and the pod is not until some controller sets a condition. */
export function gateClosed({ pod, taskContainers }: PodSnapshot): Problem | undefined {
  const ready = conditionOf(pod, "ContainersReady");
  const gate = pod.spec?.readinessGates?.find(({ conditionType }) => !conditionOf(pod, conditionType));
  if (taskContainers || !ready || !gate) return undefined;
  const type = gate.conditionType;
  const condition = pod.status?.conditions?.find((each) => each.type === type);
  const why = condition
    ? condition.message || condition.reason || `it is ${condition.status}`
    : "nothing has set it";
  return {
    ends: "deadline",
    pending: { what: `readiness gate "${type}"`, until: timeOf(ready.lastTransitionTime) + OPENING_MS },
    failure: failures.envelope("ReadinessGatesNotReady", `readiness gate "${type}" has not passed: ${why}`, {
      code: condition?.reason,
      hint: "the containers are ready: check the controller that sets this condition, such as a load balancer's",
    }),
  };
}

import { type FailureName, failures } from "../failures/table.js";
import { type Condition, conditionOf, type KubeObject, timeOf } from "../objects.js";
import type { Problem } from "./problem.js";

type Node = KubeObject & { status?: { conditions?: Condition[] } };

const PRESSURES = ["DiskPressure", "MemoryPressure", "PIDPressure"];

export function nodeNotReady(node: Node): Problem | undefined {
  const condition = conditionOf(node, "Ready", "False") ?? conditionOf(node, "Ready", "Unknown");
  return condition && aboutNode(node, "NodeNotReady", condition, "the node is not ready");
}

export function nodeUnderPressure(node: Node): Problem | undefined {
  const [condition] = PRESSURES.flatMap((type) => conditionOf(node, type) ?? []);
  return condition && aboutNode(node, "NodeUnderPressure", condition, `the node has ${condition.type}`);
}

function aboutNode(
  { metadata }: Node,
  name: Extract<FailureName, "NodeNotReady" | "NodeUnderPressure">,
  { message, reason, lastTransitionTime }: Condition,
  words: string,
): Problem {
  return {
    ends: "grace",
    since: timeOf(lastTransitionTime) || undefined,
    subject: { workload: `node/${metadata?.name}` },
    failure: failures.envelope(name, message || words, { code: reason, details: { node: metadata?.name } }),
  };
}

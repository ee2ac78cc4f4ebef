import { at, conditionsOf, entriesOf, textAt } from "../health/fields.js";

/** Each built-in kind that has rules, and what only its status holds: a field, or a condition's type or reason. */
const KINDS: [kind: string, apiVersion: string, signs: RegExp][] = [
  ["Pod", "v1", /^(?:(?:initC|c)ontainerStatuses|qosClass|PodScheduled|ContainersReady|Evicted)$/],
  ["Node", "v1", /^(?:nodeInfo|MemoryPressure|DiskPressure|Kubelet(?:Not)?Ready|NodeStatusUnknown)$/],
  ["Namespace", "v1", /^Namespace(?:Deletion\w+|\w+Remaining)$/],
  ["HorizontalPodAutoscaler", "autoscaling/v2", /^(?:AbleToScale|ScalingActive)$/],
  ["Job", "batch/v1", /^(?:BackoffLimitExceeded|FailureTarget)$/],
  ["Deployment", "apps/v1", /^(?:ReplicaFailure|ReplicaSetCreateError)$/],
];

/** An object's `kind` and `apiVersion`, from its status where the paste does not say. */
export function kindOf(object: object): { kind: string; apiVersion: string } {
  const [kind, apiVersion] = [textAt(object, "kind"), textAt(object, "apiVersion")];
  if (kind) return { kind, apiVersion: apiVersion || (KINDS.find(([name]) => name === kind)?.[1] ?? "") };
  const words = [
    ...entriesOf(at(object, "status")).map(([name]) => name),
    ...conditionsOf(object).flatMap(({ type, reason }) => [type, reason]),
    textAt(object, "status", "reason"),
  ];
  const found = KINDS.find(([, , signs]) => words.some((word) => signs.test(word)));
  return { kind: found?.[0] ?? "", apiVersion: found?.[1] ?? "" };
}

import { conditionOf, type Pod, type StatefulSet } from "@failform/kube-rules/objects";
import type { Assessment, Surroundings } from "./assessment.js";
import { refusalInEvents } from "./refused.js";
import { assessRollout, isLive, isObserved, UNOBSERVED } from "./rollout.js";

export function assessStatefulSet(set: StatefulSet, around: Surroundings): Assessment {
  if (!isObserved(set)) return UNOBSERVED;
  const { replicas: wanted = 1, updateStrategy, ordinals, podManagementPolicy } = set.spec ?? {};
  const { updateRevision, availableReplicas = 0 } = set.status ?? {};
  const first = ordinals?.start ?? 0;
  const partition = updateStrategy?.rollingUpdate?.partition ?? 0;
  // Pods below the partition are meant to keep their revision.
  const isCurrent = (pod: Pod): boolean => {
    const index = Number(pod.metadata?.name?.split("-").at(-1)) - first;
    return (
      index < wanted &&
      (index < partition || pod.metadata?.labels?.["controller-revision-hash"] === updateRevision)
    );
  };

  const all = around.podsOf(set);
  const old = all.filter((pod) => isLive(pod) && !isCurrent(pod));
  const onDelete = old.length > 0 && updateStrategy?.type === "OnDelete";
  const isInOrder = !onDelete && podManagementPolicy !== "Parallel";
  const blocker = isInOrder ? old.find((pod) => !conditionOf(pod, "Ready")) : undefined;
  const assessment = assessRollout(
    {
      pods: all.filter(isCurrent),
      all,
      wanted,
      old: old.length,
      available: availableReplicas,
      held: onDelete
        ? "its strategy is OnDelete, so old pods stay until they are deleted"
        : blocker &&
          `old pod ${blocker.metadata?.name} is not ready, which holds the update back until it is deleted`,
      refused: all.length < wanted ? refusalInEvents(set, around) : undefined,
    },
    around,
  );
  return { ...assessment, blocker, isIdle: assessment.isIdle && !blocker };
}

import type { DaemonSet, Pod } from "@failform/kube-rules/objects";
import type { Assessment, Surroundings } from "./assessment.js";
import { refusalInEvents } from "./refused.js";
import { assessRollout, isLive, isObserved, UNOBSERVED } from "./rollout.js";

export function assessDaemonSet(set: DaemonSet, around: Surroundings): Assessment {
  if (!isObserved(set)) return UNOBSERVED;
  const {
    desiredNumberScheduled: wanted = 0,
    updatedNumberScheduled = 0,
    numberAvailable = 0,
  } = set.status ?? {};
  const all = around.podsOf(set);
  const generation = set.metadata?.annotations?.["deprecated.daemonset.template.generation"];
  const newest = all.find((pod) => pod.metadata?.labels?.["pod-template-generation"] === generation);
  // After a rollback, pods of an earlier generation have the current template. Their hash shows it, or
  // the controller's count when no pod had to be replaced.
  const isUniform = updatedNumberScheduled >= wanted && new Set(all.map(hashOf)).size === 1;
  const pods = newest ? all.filter((pod) => hashOf(pod) === hashOf(newest)) : isUniform ? all : [];
  const old = all.filter(isLive).length - pods.filter(isLive).length;

  const onDelete = old > 0 && set.spec?.updateStrategy?.type === "OnDelete";
  return assessRollout(
    {
      pods,
      all,
      wanted,
      old,
      available: Math.min(numberAvailable, updatedNumberScheduled),
      held: onDelete ? "its strategy is OnDelete, so old pods stay until they are deleted" : undefined,
      refused: pods.length < wanted ? refusalInEvents(set, around) : undefined,
    },
    around,
  );
}

function hashOf(pod: Pod): string | undefined {
  return pod.metadata?.labels?.["controller-revision-hash"];
}

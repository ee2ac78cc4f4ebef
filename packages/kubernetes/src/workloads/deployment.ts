import { isDeepStrictEqual } from "node:util";
import {
  type Condition,
  conditionOf,
  createdAt,
  type Deployment,
  type Pod,
  type ReplicaSet,
  timeOf,
} from "@failform/kube-rules/objects";
import { failures } from "../failures/table.js";
import type { Assessment, Surroundings } from "./assessment.js";
import { refusal } from "./refused.js";
import { assessRollout, isLive, isObserved, UNOBSERVED } from "./rollout.js";

export function assessDeployment(deployment: Deployment, around: Surroundings): Assessment {
  if (!isObserved(deployment)) return UNOBSERVED;
  const { replicas: wanted = 1, paused, progressDeadlineSeconds = 600 } = deployment.spec ?? {};
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = deployment.status ?? {};
  // By template, as the controller does. The revision annotation lags while old pods are stopped first.
  const [current] = around
    .replicaSetsOf(deployment)
    .filter((set) => isDeepStrictEqual(templateOf(set), templateOf(deployment)))
    .sort((a, b) => createdAt(a) - createdAt(b));

  const stalled = conditionOf(deployment, "Progressing", "False");
  const refused = current
    ? replicaFailure(current)
    : stalled?.reason === "ReplicaSetCreateError"
      ? stalled
      : undefined;

  const assessment = assessRollout(
    {
      pods: current ? around.podsOf(current) : [],
      all: around.replicaSetsOf(deployment).flatMap((set) => around.podsOf(set)),
      wanted,
      old: replicas - updatedReplicas,
      available: Math.min(availableReplicas, updatedReplicas),
      held: paused ? "the deployment is paused" : undefined,
      refused: refused?.message
        ? refusal(refused.message, current ?? deployment, around, timeOf(refused.lastTransitionTime))
        : undefined,
    },
    around,
  );
  const isOverdue =
    stalled?.reason === "ProgressDeadlineExceeded" &&
    stalled.message?.includes(`"${current?.metadata?.name}"`);
  if (!isOverdue || assessment.up) return assessment;
  const awaited = assessment.pods.filter((pod) => isLive(pod) && !conditionOf(pod, "Ready"));
  const gaveUpAt = timeOf(stalled.lastTransitionTime);
  const last = [assessment.state, assessment.laggard].filter(Boolean).join("; ");
  const message = `the rollout made no progress for ${progressDeadlineSeconds} s: ${last}`;
  return {
    ...assessment,
    gaveUp: failures.envelope("ProgressDeadlineExceeded", message),
    progressMs: progressDeadlineSeconds * 1000,
    isStagnant: awaited.length > 0 && awaited.every((pod) => hasRunSince(pod, gaveUpAt)),
  };
}

function hasRunSince({ status }: Pod, time: number): boolean {
  const runs = status?.containerStatuses?.map(({ state }) => state?.running) ?? [];
  return runs.length > 0 && runs.every((run) => run && timeOf(run.startedAt) < time);
}

function replicaFailure(set: ReplicaSet): Condition | undefined {
  const lacksPods = isObserved(set) && (set.status?.replicas ?? 0) < (set.spec?.replicas ?? 0);
  return lacksPods ? conditionOf(set, "ReplicaFailure") : undefined;
}

function templateOf({ spec }: Deployment | ReplicaSet): object {
  const { "pod-template-hash": _, ...labels } = spec?.template?.metadata?.labels ?? {};
  return { ...spec?.template, metadata: { ...spec?.template?.metadata, labels } };
}

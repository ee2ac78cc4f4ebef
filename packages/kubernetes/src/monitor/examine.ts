import { nodeNotReady, nodeUnderPressure } from "@failform/kube-rules/diagnosis/node";
import { problemOfPod } from "@failform/kube-rules/diagnosis/pod";
import { byUrgency, type Problem } from "@failform/kube-rules/diagnosis/problem";
import { CLAIM_KIND } from "@failform/kube-rules/diagnosis/rules/claim";
import { conditionOf, type KubeObject, type Pod } from "@failform/kube-rules/objects";
import { failures } from "../failures/table.js";
import { revisionOf } from "../mirror/slim.js";
import { uidOf } from "../mirror/store.js";
import { findingsOf, namespaceStuck } from "../why/findings.js";
import { type Assessment, type Surroundings, UP } from "../workloads/assessment.js";
import { assessClaim } from "../workloads/claim.js";
import { assessCronJob } from "../workloads/cron-job.js";
import { isKind, KINDS, type Workload, workloadKindOf } from "../workloads/kinds.js";
import { assessRollout, isLeaving, isLive, runsOf, UNOBSERVED } from "../workloads/rollout.js";
import { hasRollouts } from "./rollouts.js";
import type { Root } from "./roots.js";

/** How a workload, node, claim or namespace stands. Its problems are those that are no longer only pending. */
export interface Examination extends Pick<Assessment, "problems" | "gaveUp" | "pods" | "up" | "finished"> {
  /** That of its pod template. A CronJob has none: its runs fail until one succeeds, whatever is changed. */
  revision: string;
  /** That of each pod that has one of its own, by uid. */
  podRevisions: Map<string | undefined, string>;
  /** It is up, and no pod of another revision is left. */
  isRolledOut?: boolean;
  /** Only its own end, or that of its pods, can still go wrong. */
  isDeleted: boolean;
  /** Nothing about it can change with time alone. */
  isAtRest: boolean;
}

const NO_REVISION = "-";

export function examine({ object, isGone }: Root, around: Surroundings): Examination {
  const isDeleted = isGone || isLeaving(object);
  const revision = (hasRollouts(object) && revisionOf(object)) || NO_REVISION;
  const about = { revision, podRevisions: revisionsOfPods(object, around), isDeleted };
  if (isKind(object, "Node", "Namespace")) {
    const problem = isKind(object, "Namespace")
      ? namespaceStuck(object, around.now)
      : !isDeleted && (nodeNotReady(object) ?? nodeUnderPressure(object));
    return {
      ...about,
      problems: problem ? [problem] : [],
      pods: [],
      up: UP,
      isAtRest: !isDeleted && !problem,
    };
  }
  const assessment = isDeleted ? leftBy(object, around) : withOldPods(object, assess(object, around), around);
  const { problems, gaveUp } = findingsOf({ kind: object.kind ?? "", workload: object }, assessment, around);
  const { pods, finished, leaving = [] } = assessment;
  const up =
    assessment.up ?? (isWellAsItIs(object, assessment) ? runsOf(pods.filter(isLive), around) : undefined);
  const isAtRest = !isDeleted && Boolean(up || finished) && assessment.problems.length + leaving.length === 0;
  const isRolledOut = assessment.up !== undefined;
  return { ...about, problems: problems.sort(byUrgency), gaveUp, pods, up, finished, isRolledOut, isAtRest };
}

function assess(object: Workload, around: Surroundings): Assessment {
  const kind = workloadKindOf(object);
  if (kind) return KINDS[kind].assess(object, around);
  if (isKind(object, CLAIM_KIND)) return assessClaim(object, around);
  if (isKind(object, "CronJob")) return assessCronJob(object, around);
  // Of any other controller, only its pods are known. Those that have ended are its own business.
  const all = podsBelow(object, around);
  const pods = all.filter(isLive);
  const available = pods.filter((pod) => conditionOf(pod, "Ready")).length;
  return assessRollout({ pods, all, wanted: pods.length, old: 0, available }, around);
}

/** To a wait, an old pod is never the cause. But while a rollout is stuck or held, those are the pods that serve. */
function withOldPods(object: Workload, assessment: Assessment, around: Surroundings): Assessment {
  if (!hasRollouts(object) || assessment === UNOBSERVED) return assessment;
  const current = new Set(assessment.pods);
  const old = podsBelow(object, around).filter((pod) => isLive(pod) && !current.has(pod));
  const problems = old.flatMap((pod) => problemOfPod(around.snapshotOf(pod)) ?? []);
  return { ...assessment, pods: [...current, ...old], problems: [...assessment.problems, ...problems] };
}

function leftBy(object: Workload, around: Surroundings): Assessment {
  const leaving = podsBelow(object, around).filter(isLeaving);
  return { state: "deleted", problems: [], pods: [], leaving, finished: true };
}

/** A task is well for as long as it runs, and what is held back for as long as its pods are ready. */
function isWellAsItIs(object: Workload, { isIdle, pods, problems }: Assessment): boolean {
  if (isIdle) return pods.filter(isLive).every((pod) => conditionOf(pod, "Ready"));
  return (
    isKind(object, "Job", "Pod") &&
    problems.length === 0 &&
    pods.some(({ status }) => status?.phase === "Running")
  );
}

function revisionsOfPods(object: Workload, around: Surroundings): Examination["podRevisions"] {
  const sets: Workload[] = around.childrenOf(object).filter((child) => isKind(child, "ReplicaSet"));
  const pairs = [
    ...around.podsOf(object).map((pod) => [pod, pod.metadata?.labels?.["controller-revision-hash"]] as const),
    ...sets.flatMap((set) => around.podsOf(set).map((pod) => [pod, revisionOf(set)] as const)),
  ];
  return new Map(pairs.flatMap(([pod, revision]) => (revision ? [[uidOf(pod), revision]] : [])));
}

function podsBelow(object: KubeObject, around: Surroundings): Pod[] {
  if (isKind(object, "Pod")) return [object];
  const makers = around
    .childrenOf(object)
    .filter((child) => isKind(child, "ReplicaSet", "Job") && child !== object);
  return [object, ...makers].flatMap((owner) => around.podsOf(owner));
}

/** Such a problem comes and goes. */
export function isUnsteady(problem: Problem): boolean {
  return isCrash(problem) || failures.is(problem.failure, "ProbeFailed");
}

export function isCrash({ restarts }: Problem): boolean {
  return restarts !== undefined;
}

import type { Envelope } from "@failform/error-envelope";
import { nodeNotReady } from "@failform/kube-rules/diagnosis/node";
import { awaitedIn, isPending, type Problem, withDetails } from "@failform/kube-rules/diagnosis/problem";
import { heldByContent, podTerminating, terminating } from "@failform/kube-rules/diagnosis/terminating";
import {
  type Condition,
  conditionOf,
  controllerOf,
  createdAt,
  type KubeObject,
  type Node,
} from "@failform/kube-rules/objects";
import { groupBy } from "@failform/runtime/group-by";
import { failures } from "../failures/table.js";
import type { Assessment, Surroundings } from "../workloads/assessment.js";
import { KINDS, titleOf, type Workload } from "../workloads/kinds.js";
import { isLeaving, isLive } from "../workloads/rollout.js";
import type { Target, WorkloadKind } from "../workloads/target.js";
import { stuckIn } from "./stuck.js";

export interface Findings {
  problems: Problem[];
  pending: string[];
  gaveUp?: Envelope;
}

interface Listed<Kind = WorkloadKind> {
  kind: Kind;
  workload: Workload;
}

export type Namespace = KubeObject & { status?: { conditions?: Condition[] } };

// A namespace or a workload goes only after its pods, each of which has a grace period.
const DELETION_MS = 300_000;

export const CONTROLLERS: WorkloadKind[] = ["Job", "Deployment", "StatefulSet", "DaemonSet"];

export function findInWorkload(target: Target, workload: Workload, around: Surroundings): Findings {
  const { kind, container } = target;
  return findingsOf({ kind, workload }, KINDS[kind].assess(workload, around, container), around);
}

/** Each controller speaks for its current pods, and every other pod that is not history for itself. */
export function findInAll(
  objects: { pods: Workload[]; nodes: Node[]; namespaces: Namespace[]; workloads: Listed[] },
  around: Surroundings,
): Findings {
  const { pods, nodes, namespaces, workloads } = objects;
  const assess = (one: Listed): [Listed, Assessment] => [one, KINDS[one.kind].assess(one.workload, around)];
  const controllers = workloads.map(assess);
  const spokenFor = new Set(controllers.flatMap(([, { pods, leaving = [] }]) => [...pods, ...leaving]));
  const others = pods.filter(
    (pod) => !spokenFor.has(pod) && (isLive(pod) || isLeaving(pod) || !controllerOf(pod)),
  );
  const superseded = supersededJobs(workloads);

  const findings = [...controllers, ...others.map((workload) => assess({ kind: "Pod", workload }))].map(
    ([listed, assessment]) => {
      const isHistory = isLeaving(listed.workload) || superseded.has(listed.workload);
      const { problems, pending, gaveUp } = findingsOf(
        listed,
        isHistory
          ? { state: "deleted", problems: [], pods: [], leaving: assessment.leaving, finished: true }
          : assessment,
        around,
      );
      const standsAlone = gaveUp && (problems.length === 0 || failures.is(gaveUp, "DeadlineExceeded"));
      return {
        pending,
        problems: standsAlone ? [attributed({ ends: "now", failure: gaveUp }, listed)] : problems,
      };
    },
  );
  return {
    problems: [
      ...nodes.flatMap((node) => nodeNotReady(node) ?? []),
      ...namespaces.flatMap((namespace) => namespaceStuck(namespace, around.now) ?? []),
      ...findings.flatMap(({ problems }) => problems),
    ],
    pending: findings.flatMap(({ pending }) => pending),
  };
}

export function findingsOf(listed: Listed<string>, assessment: Assessment, around: Surroundings): Findings {
  const { kind, workload } = listed;
  const { state, laggard, up, finished, gaveUp, leaving = [] } = assessment;
  const { name, namespace } = workload.metadata ?? {};
  const deletions = [
    ...leaving.map((pod) => podTerminating(around.snapshotOf(pod))),
    kind === "Pod" ? undefined : terminating(workload, kind.toLowerCase(), undefined, DELETION_MS),
  ].flatMap((problem) => problem ?? []);
  const isOverdue = (problem: Problem): boolean => !isPending(problem, around.now);
  const stuck = new Set(deletions.filter(isOverdue).map(({ subject }) => subject?.uid));
  const found = [
    // That a pod will not go says more than that it was deleted.
    ...assessment.problems.filter(({ subject }) => !stuck.has(subject?.uid)),
    ...(gaveUp || finished ? [] : stuckIn(workload, assessment, around)),
    ...deletions,
  ];
  // Once the controller has given up, nothing is only pending.
  const problems = found.filter((problem) => isOverdue(problem) || (gaveUp && !deletions.includes(problem)));
  const awaited = awaitedIn(found, around.now);
  const isMoving = problems.length === 0 && !gaveUp && (awaited.length > 0 || !(up || finished));
  const doing = [state, ...(awaited.length > 0 ? awaited : [laggard])].filter(Boolean).join("; ");
  return {
    problems: problems.map((problem) => attributed(problem, listed)),
    pending: isMoving ? [`${titleOf({ kind, name })} in ${namespace}: ${doing}`] : [],
    gaveUp,
  };
}

function attributed(problem: Problem, { kind, workload }: Listed<string>): Problem {
  const { name, namespace } = workload.metadata ?? {};
  const title = kind === "Pod" ? undefined : titleOf({ kind, name });
  const subject = { ...problem.subject, namespace, workload: title };
  return { ...problem, failure: withDetails(problem.failure, { namespace }), subject };
}

/** A CronJob keeps its failed Jobs, which are history once a later one has completed. */
function supersededJobs(workloads: Listed[]): Set<Workload> {
  const jobs = workloads.flatMap(({ kind, workload }) =>
    kind === "Job" && controllerOf(workload)?.kind === "CronJob" ? workload : [],
  );
  const series = groupBy(jobs, (job) => controllerOf(job)?.uid);
  return new Set(
    [...series.values()].flatMap((runs) => {
      const lastGoodAt = Math.max(...runs.filter((job) => conditionOf(job, "Complete")).map(createdAt));
      return runs.filter((job) => conditionOf(job, "Failed") && createdAt(job) < lastGoodAt);
    }),
  );
}

export function namespaceStuck(namespace: Namespace, now: number): Problem | undefined {
  const problem = terminating(namespace, "namespace", heldByContent(namespace), DELETION_MS);
  if (!problem || isPending(problem, now)) return undefined;
  const subject = { namespace: namespace.metadata?.name };
  return { ...problem, failure: withDetails(problem.failure, subject), subject };
}

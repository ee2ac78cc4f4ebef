import type { Envelope } from "@failform/error-envelope";
import { conditionOf, controllerOf, type Node } from "../api/objects.js";
import { groupBy } from "../diagnosis/group.js";
import { failure, type Problem, withDetails } from "../diagnosis/problem.js";
import type { Assessment, Surroundings } from "../workloads/assessment.js";
import { KINDS, titleOf, type Workload } from "../workloads/kinds.js";
import { createdAt, isLive } from "../workloads/rollout.js";
import type { Target, WorkloadKind } from "../workloads/target.js";

export interface Findings {
  problems: Problem[];
  pending: string[];
  gaveUp?: Envelope;
}

interface Listed {
  kind: WorkloadKind;
  workload: Workload;
}

export const CONTROLLERS: WorkloadKind[] = ["Job", "Deployment", "StatefulSet", "DaemonSet"];

export function findInWorkload(target: Target, workload: Workload, around: Surroundings): Findings {
  return findingsOf(
    { kind: target.kind, workload },
    KINDS[target.kind].assess(workload, around, target.container),
  );
}

/** Each controller speaks for its current pods, and every other pod that is not history for itself. */
export function findInAll(
  { pods, nodes, workloads }: { pods: Workload[]; nodes: Node[]; workloads: Listed[] },
  around: Surroundings,
): Findings {
  const assess = (listed: Listed): [Listed, Assessment] => [
    listed,
    KINDS[listed.kind].assess(listed.workload, around),
  ];
  const controllers = workloads.map(assess);
  const spokenFor = new Set(controllers.flatMap(([, assessment]) => assessment.pods));
  const others = pods.filter((pod) => !spokenFor.has(pod) && (isLive(pod) || !controllerOf(pod)));
  const superseded = supersededJobs(workloads);

  const findings = [...controllers, ...others.map((workload) => assess({ kind: "Pod", workload }))]
    .filter(([{ workload }]) => !workload.metadata?.deletionTimestamp && !superseded.has(workload))
    .map(([listed, assessment]) => {
      const { problems, pending, gaveUp } = findingsOf(listed, assessment);
      const standsAlone = gaveUp && (problems.length === 0 || gaveUp.name === "DeadlineExceeded");
      return {
        pending,
        problems: standsAlone ? [attributed({ ends: "now", failure: gaveUp }, listed)] : problems,
      };
    });
  return {
    problems: [
      ...nodes.flatMap((node) => nodeNotReady(node) ?? []),
      ...findings.flatMap(({ problems }) => problems),
    ],
    pending: findings.flatMap(({ pending }) => pending),
  };
}

function findingsOf(listed: Listed, { problems, state, up, finished, gaveUp }: Assessment): Findings {
  const { name, namespace } = listed.workload.metadata ?? {};
  const isPending = problems.length === 0 && !up && !finished && !gaveUp;
  return {
    problems: problems.map((problem) => attributed(problem, listed)),
    pending: isPending ? [`${titleOf({ kind: listed.kind, name })} in ${namespace}: ${state}`] : [],
    gaveUp,
  };
}

function attributed(problem: Problem, { kind, workload }: Listed): Problem {
  const { name, namespace } = workload.metadata ?? {};
  return {
    ...problem,
    failure: withDetails(problem.failure, { namespace }),
    subject: {
      ...problem.subject,
      namespace,
      workload: kind === "Pod" ? undefined : titleOf({ kind, name }),
    },
  };
}

/** A CronJob keeps its failed Jobs, which are history once a later one has completed. */
function supersededJobs(workloads: Listed[]): Set<Workload> {
  const jobs = workloads.filter(
    ({ kind, workload }) => kind === "Job" && controllerOf(workload)?.kind === "CronJob",
  );
  const series = groupBy(
    jobs.map(({ workload }) => workload),
    (job) => controllerOf(job)?.uid,
  );
  return new Set(
    [...series.values()].flatMap((runs) => {
      const lastGoodAt = Math.max(...runs.filter((job) => conditionOf(job, "Complete")).map(createdAt));
      return runs.filter((job) => conditionOf(job, "Failed") && createdAt(job) < lastGoodAt);
    }),
  );
}

function nodeNotReady(node: Node): Problem | undefined {
  const condition = conditionOf(node, "Ready", "False") ?? conditionOf(node, "Ready", "Unknown");
  if (!condition) return undefined;
  const name = node.metadata?.name;
  return {
    ends: "grace",
    subject: { workload: titleOf({ kind: "Node", name }) },
    failure: failure("NodeNotReady", condition.message || "the node is not ready", {
      phase: "run",
      fault: "infrastructure",
      code: condition.reason,
      details: { node: name },
    }),
  };
}

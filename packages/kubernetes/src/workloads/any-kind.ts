import { type Problem, withDetails } from "@failform/kube-rules/diagnosis/problem";
import { isService } from "@failform/kube-rules/diagnosis/restart";
import { CLAIM_KIND } from "@failform/kube-rules/diagnosis/rules/claim";
import { createdAt } from "@failform/kube-rules/objects";
import { failures } from "../failures/table.js";
import type { Assessment, Surroundings } from "./assessment.js";
import { assessClaim } from "./claim.js";
import { assessCronJob } from "./cron-job.js";
import { isKind, KINDS, titleOfObject, type Workload, workloadKindOf } from "./kinds.js";
import { specChangedAt } from "./refused.js";
import { isLive } from "./rollout.js";
import { assessStatus } from "./status.js";

interface Part {
  object: Workload;
  assessment: Assessment;
}

/** How an object of any kind stands, with all that it owns. `above` guards against owners that own each other. */
export function assessAnyKind(object: Workload, around: Surroundings, above: Workload[] = []): Assessment {
  const kind = workloadKindOf(object);
  if (kind) return KINDS[kind].assess(object, around);
  if (isKind(object, CLAIM_KIND)) return assessClaim(object, around);
  // A run from before its last change says nothing of that change.
  if (isKind(object, "CronJob")) return assessCronJob(object, around, specChangedAt(object) || 1);

  const own = assessStatus(object, around);
  const children: Workload[] = around.childrenOf(object);
  const parts = children
    .filter((child) => !child.metadata?.deletionTimestamp && child !== object && !above.includes(child))
    // Its controller replaces a pod that was evicted, and leaves it lying.
    .filter((child) => !isKind(child, "Pod") || isLive(child) || isTask(child))
    .map((child) => ({ object: child, assessment: assessAnyKind(child, around, [...above, object]) }));
  const services = parts.filter((part) => runsPods(part) && !isTask(part.object));
  // An operator that says all is ready knows of its old backups and its spare claims.
  const others = own.up && object.status ? [] : parts.filter((part) => !services.includes(part));
  const below = [...services, ...others.filter((part) => !isSuperseded(part, parts))].flatMap(problemsOf);

  const laggard = services.find(({ assessment }) => !assessment.up && !assessment.finished);
  const ups = services.flatMap(({ assessment }) => assessment.up ?? []);
  const state = laggard && `${titleOfObject(laggard.object)}: ${laggard.assessment.state}`;
  return {
    state: (own.up && state) || own.state,
    laggard: own.up ? laggard?.assessment.laggard : state,
    problems: explainedBy(below, own.problems),
    pods: parts.flatMap(({ assessment }) => assessment.pods),
    up:
      own.up && !laggard && below.length === 0
        ? {
            runs: ups
              .map(({ runs }) => runs)
              .sort()
              .join(),
            extraSettleMs: ups.reduce((most, { extraSettleMs }) => Math.max(most, extraSettleMs), 0),
          }
        : undefined,
  };
}

/** An operator's "pods are not ready" says less than their own failure, which is then no less urgent. */
function explainedBy(below: Problem[], own: Problem[]): Problem[] {
  const isFinal = own.some(({ ends }) => ends === "now");
  const known = below.filter(({ pending }) => !pending);
  if (known.length === 0) return [...below, ...own];
  if (isFinal)
    return [...known.map((problem): Problem => ({ ...problem, ends: "now", retry: undefined })), ...own];
  return [...below, ...own.map((problem): Problem => ({ ...problem, ends: "deadline" }))];
}

function problemsOf({ object, assessment: { problems, gaveUp } }: Part): Problem[] {
  const { uid, namespace } = object.metadata ?? {};
  const all: Problem[] =
    gaveUp && problems.length === 0
      ? [{ failure: gaveUp, ends: "grace", subject: { uid, namespace } }]
      : problems;
  return all.map((problem) => {
    // Its owner may well start it again.
    const hasEnded = gaveUp || problem.lost || failures.is(problem.failure, "ContainerFailed");
    const part = isKind(object, "Pod") ? undefined : (problem.failure.details?.part ?? titleOfObject(object));
    return {
      ...problem,
      ends: hasEnded ? "grace" : problem.ends,
      failure: withDetails(problem.failure, { part }),
    };
  });
}

function runsPods({ object, assessment }: Part): boolean {
  return workloadKindOf(object) !== undefined || assessment.pods.some(isService);
}

function isTask(object: Workload): boolean {
  return isKind(object, "Job") || (isKind(object, "Pod") && !isService(object));
}

/** A task that was tried again, and then succeeded. */
function isSuperseded({ object }: Part, parts: Part[]): boolean {
  const hasEnded = object.status?.phase === "Failed" || Boolean(object.status?.failed);
  return (
    hasEnded &&
    parts.some((later) => later.assessment.finished && createdAt(later.object) > createdAt(object))
  );
}

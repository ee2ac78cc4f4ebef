import type { Envelope } from "@failform/error-envelope";
import { problemOfPod } from "@failform/kube-rules/diagnosis/pod";
import type { Problem } from "@failform/kube-rules/diagnosis/problem";
import { finalExitCode } from "@failform/kube-rules/diagnosis/restart";
import { deadlineExceeded } from "@failform/kube-rules/diagnosis/rules/loss";
import { type Condition, conditionOf, createdAt, type Job, type Pod } from "@failform/kube-rules/objects";
import { failures } from "../failures/table.js";
import type { Assessment, Surroundings } from "./assessment.js";
import { refusalInEvents } from "./refused.js";
import { isLeaving, isLive, laggardOf } from "./rollout.js";

export function assessJob(job: Job, around: Surroundings): Assessment {
  const { completions = 1, parallelism = 1, suspend } = job.spec ?? {};
  const taskContainers = job.spec?.template.spec?.containers.map(({ name }) => name) ?? [];
  const pods = around.podsOf(job).toSorted((a, b) => createdAt(b) - createdAt(a));
  // The controller never counts a pod that an injected sidecar keeps running.
  const isHeldOpen = (pod: Pod): boolean =>
    isLive(pod) &&
    (pod.spec?.containers.length ?? 0) > taskContainers.length &&
    taskContainers.every((name) => finalExitCode(pod, name) !== undefined);
  const heldOpen = pods.filter(
    (pod) => isHeldOpen(pod) && taskContainers.every((name) => finalExitCode(pod, name) === 0),
  );

  const { succeeded: counted = 0, failed = 0 } = job.status ?? {};
  const succeeded = counted + heldOpen.length;
  const notes = [failed > 0 && `${failed} failed`, suspend && "the job is suspended"].filter(Boolean);
  const state = [`${succeeded} of ${completions} completed`, ...notes].join("; ");
  const leaving = pods.filter(isLeaving);
  const givingUp = conditionOf(job, "Failed") ?? conditionOf(job, "FailureTarget");
  if (conditionOf(job, "Complete") || (!givingUp && heldOpen.length > 0 && succeeded >= completions))
    return { state, problems: [], pods, leaving, finished: true };

  const problems = pods.flatMap((pod): Problem | [] => {
    const problem = problemOfPod({ ...around.snapshotOf(pod), taskContainers });
    if (!problem || failures.is(problem.failure, "PodDeleted")) return [];
    const hasRun = problem.restarts !== undefined && !failures.is(problem.failure, "StartError");
    // Only a sidecar, or a container with rules of its own, restarts in such a pod, and the Job does not count that.
    const isUncounted = problem.ends === "restarts" && pod.spec?.restartPolicy === "Never";
    // The Job decides how often to retry what ran. It would wait for ever on what cannot start.
    if (!problem.lost && (!hasRun || isUncounted)) return problem;
    return { ...problem, ends: isHeldOpen(pod) ? "grace" : "deadline" };
  });
  const lacksPods =
    !suspend && !givingUp && pods.filter(isLive).length < Math.min(parallelism, completions - succeeded);
  const refused = lacksPods && refusalInEvents(job, around);
  return {
    state,
    laggard: laggardOf(pods.find(isLive), around),
    problems: refused ? [...problems, refused] : problems,
    pods,
    leaving,
    isIdle: suspend && !givingUp,
    gaveUp: givingUp && gaveUp(job, givingUp),
  };
}

function gaveUp(job: Job, { reason, message }: Condition): Envelope {
  if (reason === "DeadlineExceeded") return deadlineExceeded("job", job.spec?.activeDeadlineSeconds);
  return failures.envelope("JobFailed", message || "the job failed", { code: reason });
}

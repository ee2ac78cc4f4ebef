import type { Envelope } from "@failform/error-envelope";
import { lastSeen, latest, type Terminated, timeOf } from "../../api/objects.js";
import { causeInMessage } from "../exit-cause.js";
import { knowledgeOf } from "../known-cause.js";
import type { ContainerSnapshot } from "../pod.js";
import { failure, type Problem, withDetails } from "../problem.js";
import { isAbout, killedByProbe } from "./probe.js";

// After a run this long, the kubelet too forgets that a container has crashed.
const HEALTHY_RUN_MS = 600_000;
const MARGIN_MS = 5000;

/** A run that ended badly: the current one, or the last one while the next has yet to do better. */
export function crashed(container: ContainerSnapshot): Problem | undefined {
  const { state, lastState, restartCount } = container.status;
  const run = state?.terminated ?? lastState?.terminated;
  if (!run) {
    return state?.waiting?.reason === "RunContainerError" ? startError(state.waiting.message) : undefined;
  }
  const policy = restartPolicyOf(container);
  if (run.exitCode === 0 && policy !== "Always") return undefined;
  // Sidecars are stopped when the work is done.
  if (container.pod.status?.phase === "Succeeded") return undefined;
  if (state?.running && unprovenMs(container) === 0) return undefined;

  const problem = problemOfRun(run, container, policy !== "Never");
  return {
    ...problem,
    ends: state?.running ? "deadline" : problem.ends,
    restarts: restartCount,
    failure: withDetails(problem.failure, {
      exitCode: run.exitCode,
      restarts: policy === "Never" ? undefined : restartCount,
    }),
  };
}

/** How long the run before this one lasted, while this one has not clearly outlived it. Else 0. */
export function unprovenMs({ status: { state, lastState }, now }: ContainerSnapshot): number {
  const before = lastState?.terminated;
  if (!state?.running || !before) return 0;
  const lasted = Math.max(timeOf(before.finishedAt) - timeOf(before.startedAt), 1);
  return lasted < HEALTHY_RUN_MS && now - timeOf(state.running.startedAt) < lasted + MARGIN_MS ? lasted : 0;
}

function problemOfRun(run: Terminated, container: ContainerSnapshot, restarts: boolean): Problem {
  if (run.reason === "OOMKilled") return outOfMemory(container);
  if (run.reason === "StartError" || run.reason === "ContainerCannotRun") return startError(run.message);
  const ends = restarts ? "restarts" : "now";
  const probe = killedByProbe(container, run);
  if (probe) return { ends, failure: probe };

  const { spec, status } = container;
  const cause = failedHook(container, run) ?? causeInMessage(run.message, spec.terminationMessagePolicy);
  const how =
    run.exitCode === 0
      ? "exited with code 0, but is meant to keep running"
      : `exited with code ${run.exitCode}`;
  return {
    ends,
    run: cause ? undefined : { container: spec.name, terminated: run, previous: !status.state?.terminated },
    failure: failure(restarts ? "CrashLoopBackOff" : "ContainerFailed", `${titleOf(container)} ${how}`, {
      phase: "run",
      cause,
      hint: run.exitCode === 0 ? "keep the process in the foreground, or run it as a Job" : undefined,
    }),
  };
}

function outOfMemory(container: ContainerSnapshot): Problem {
  const limit = container.spec.resources?.limits?.memory ?? container.pod.spec?.resources?.limits?.memory;
  const why = limit ? `for exceeding its memory limit of ${limit}` : "when the node ran out of memory";
  return {
    ends: "now",
    failure: failure("OOMKilled", `${titleOf(container)} was killed ${why}`, {
      phase: "run",
      fault: limit ? "user" : "infrastructure",
      retryable: !limit,
      hint: limit
        ? "raise resources.limits.memory, or use less"
        : "set resources.requests.memory to what it needs",
      details: { limit },
    }),
  };
}

function startError(words = "the container could not be started"): Problem {
  // The runtime's layers each add a clause before the one that matters.
  const message = words.replace(
    /^.*unable to start container process: (?:error during container init: )?|: unknown$/g,
    "",
  );
  return {
    ends: "now",
    failure: failure("StartError", message, {
      phase: "start",
      retryable: false,
      fault: /exec:? /.test(message) ? "user" : undefined,
      excerpt: message === words ? undefined : words,
      ...knowledgeOf(message),
    }),
  };
}

function failedHook(container: ContainerSnapshot, run: Terminated): Envelope | undefined {
  const event = latest(
    container.events,
    (each) => each.reason === "FailedPostStartHook" && isAbout(each, container),
  );
  if (!event || lastSeen(event) < timeOf(run.startedAt)) return undefined;
  return failure("FailedPostStartHook", event.message || "the postStart hook failed", {
    phase: "start",
    fault: "user",
  });
}

function restartPolicyOf({ pod, spec, isInit }: ContainerSnapshot): string {
  const policy = pod.spec?.restartPolicy ?? "Always";
  return spec.restartPolicy ?? (isInit && policy === "Always" ? "OnFailure" : policy);
}

function titleOf({ spec, isInit }: ContainerSnapshot): string {
  return `${isInit ? "init container" : "container"} "${spec.name}"`;
}

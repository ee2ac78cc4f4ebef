import type { Envelope } from "@failform/error-envelope";
import { knowledgeOf } from "../../failures/from-words.js";
import { failures } from "../../failures/table.js";
import { type Event, lastSeen, latest, type Terminated, timeOf } from "../../objects.js";
import type { Reader } from "../../reader.js";
import { causeInMessage } from "../exit-cause.js";
import { type Problem, withDetails } from "../problem.js";
import { isRestartingAll, isService, isWindingDown, restartPolicyOf, restartsAfter } from "../restart.js";
import { FIRST_BACK_OFF_MS, KUBELET_BACK_OFF_MS, retryAfter } from "../retry.js";
import { type ContainerSnapshot, isAbout } from "../snapshot.js";
import { killedByProbe } from "./probe.js";

// After a run this long, the kubelet too forgets that a container has crashed.
export const HEALTHY_RUN_MS = 600_000;
const MARGIN_MS = 5000;
// How a program that is asked to stop exits: with 0, or as SIGTERM would have ended it.
const CLEAN_CODES = [0, 143];
// The kubelet's reasons for a kill that are not the container's fault: a new image, size or sandbox.
const ORDERLY_STOP = /definition changed|resize requires restart|^Stopping container/;

/** A run that ended badly: the current one, or the last one while the next has yet to do better. */
export function crashed(container: ContainerSnapshot): Problem | undefined {
  const { pod, spec, status, isInit, reader, now } = container;
  const { state, lastState, restartCount } = status;
  const run = state?.terminated ?? lastState?.terminated;
  if (!run)
    return state?.waiting?.reason === "RunContainerError"
      ? startError(reader, state.waiting.message)
      : undefined;
  const isMeantToRun = restartPolicyOf(pod, spec) === "Always";
  const restarts = restartsAfter(run.exitCode, pod, spec);
  if (pod.status?.phase === "Succeeded" || (isInit && isMeantToRun && isWindingDown(pod))) return undefined;
  if (run.exitCode === 0 && !isMeantToRun) return restarts ? undefined : endedForGood(container);
  // The runtime says `Unknown` of what was running when its node restarted.
  const isNews = timeOf(run.finishedAt) > (container.crashesSince ?? Infinity) && run.reason !== "Unknown";
  if (state?.running && !isNews ? unprovenMs(container) === 0 : isRoutineEnd(run, container))
    return undefined;

  const problem = problemOfRun(run, container, restarts);
  const backOff = { since: timeOf(pod.status?.startTime), longestMs: KUBELET_BACK_OFF_MS, events: [] };
  return {
    ...problem,
    ends: state?.running ? "deadline" : problem.ends,
    restarts: restartCount,
    retry: restarts ? retryAfter({ ...backOff, failedAt: timeOf(run.finishedAt) }, now) : undefined,
    failure: withDetails(problem.failure, {
      exitCode: run.exitCode,
      restarts: restarts ? restartCount : undefined,
    }),
  };
}

/** How long the run before this one lasted, if it crashed and this one has not clearly outlived it. Else 0. */
export function unprovenMs(container: ContainerSnapshot): number {
  const { state, lastState } = container.status;
  const before = lastState?.terminated;
  if (!state?.running || !before || isRoutineEnd(before, container)) return 0;
  const lasted = Math.max(lengthOf(before), 1);
  const isOutlived = container.now - timeOf(state.running.startedAt) >= lasted + MARGIN_MS;
  return lasted < HEALTHY_RUN_MS && !isOutlived ? lasted : 0;
}

/** The run was told to stop, or stopped cleanly and not as one of a series, and another takes its place. */
function isRoutineEnd(run: Terminated, container: ContainerSnapshot): boolean {
  const { pod, spec, status } = container;
  if (run.reason === "RestartingAllContainers" || isRestartingAll(pod)) return true;
  if (run.reason === "OOMKilled" || !restartsAfter(run.exitCode, pod, spec)) return false;
  const since = (reason: string): Event | undefined =>
    latest(
      container.events,
      (event) =>
        event.reason === reason && isAbout(event, container) && lastSeen(event) >= timeOf(run.startedAt),
    );
  const kill = since("Killing");
  // One in the second that the run began in was meant for the run before.
  const isOwn = kill && lastSeen(kill) > timeOf(run.startedAt) && lastSeen(kill) <= timeOf(run.finishedAt);
  if (isOwn && ORDERLY_STOP.test(kill.message ?? "")) return true;
  if (!CLEAN_CODES.includes(run.exitCode) || killedByProbe(container, run) || failedHook(container, run))
    return false;
  if (lengthOf(run) >= HEALTHY_RUN_MS) return true;
  const next = status.state?.running;
  if (!next || since("BackOff")) return false;
  // Events may be dropped or forbidden, and a back-off shows in the pause too.
  return status.restartCount < 2 || timeOf(next.startedAt) - timeOf(run.finishedAt) < FIRST_BACK_OFF_MS;
}

/** A pod is ready only while all of its containers run. */
function endedForGood(container: ContainerSnapshot): Problem | undefined {
  const { pod, status, isInit, taskContainers } = container;
  if (isInit || taskContainers || !isService(pod) || !status.state?.terminated) return undefined;
  const message = `${titleOf(container)} exited with code 0 and is not restarted, so the pod cannot be ready`;
  const hint = "make it an init container, or give it restartPolicy: Always";
  const facts = { fault: "user", hint, details: { exitCode: 0 } };
  return { ends: "now", failure: failures.envelope("ContainerFailed", message, facts) };
}

function problemOfRun(run: Terminated, container: ContainerSnapshot, restarts: boolean): Problem {
  if (run.reason === "OOMKilled") return outOfMemory(container);
  if (run.reason === "StartError" || run.reason === "ContainerCannotRun")
    return startError(container.reader, run.message);
  const ends = restarts ? "restarts" : "now";
  const probe = killedByProbe(container, run);
  if (probe) return { ends, failure: probe };

  const { spec, status, reader } = container;
  const cause =
    failedHook(container, run) ?? causeInMessage(run.message, reader, spec.terminationMessagePolicy);
  const how =
    run.exitCode === 0
      ? "exited with code 0, but is meant to keep running"
      : `exited with code ${run.exitCode}`;
  const name = restarts ? "CrashLoopBackOff" : "ContainerFailed";
  const hint = run.exitCode === 0 ? "keep the process in the foreground, or run it as a Job" : undefined;
  return {
    ends,
    run: cause ? undefined : { container: spec.name, terminated: run, previous: !status.state?.terminated },
    failure: failures.envelope(name, `${titleOf(container)} ${how}`, { cause, hint }),
  };
}

function outOfMemory(container: ContainerSnapshot): Problem {
  const limit = container.spec.resources?.limits?.memory ?? container.pod.spec?.resources?.limits?.memory;
  if (!limit && container.isPartial) {
    const message = `${titleOf(container)} was killed when it ran out of memory`;
    const hint = "raise resources.limits.memory, or use less; if it has no limit, the node ran out";
    return { ends: "now", failure: failures.envelope("OOMKilled", message, { hint }) };
  }
  const why = limit ? `for exceeding its memory limit of ${limit}` : "when the node ran out of memory";
  return {
    ends: "now",
    failure: failures.envelope("OOMKilled", `${titleOf(container)} was killed ${why}`, {
      fault: limit ? "user" : "infrastructure",
      retryable: !limit,
      hint: limit
        ? "raise resources.limits.memory, or use less"
        : "set resources.requests.memory to what it needs",
      details: { limit },
    }),
  };
}

export function startError(reader: Reader, words = "the container could not be started"): Problem {
  // The runtime's layers each add a clause before the one that matters.
  const message = words.replace(
    /^.*unable to start container process: (?:error during container init: )?|: unknown$/g,
    "",
  );
  return {
    ends: "now",
    failure: failures.envelope("StartError", message, {
      retryable: false,
      fault: /\bexec:? |executable file/.test(message) ? "user" : undefined,
      excerpt: message === words ? undefined : words,
      ...knowledgeOf(message, reader),
    }),
  };
}

function failedHook(container: ContainerSnapshot, run: Terminated): Envelope | undefined {
  const event = latest(
    container.events,
    (each) => each.reason === "FailedPostStartHook" && isAbout(each, container),
  );
  if (!event || lastSeen(event) < timeOf(run.startedAt)) return undefined;
  return failures.envelope("FailedPostStartHook", event.message || "the postStart hook failed");
}

export function lengthOf({ startedAt, finishedAt }: Terminated): number {
  return timeOf(finishedAt) - timeOf(startedAt);
}

function titleOf({ spec, isInit }: ContainerSnapshot): string {
  const noun = isInit ? "init container" : "container";
  // A paste may start below the name.
  return spec.name ? `${noun} "${spec.name}"` : `the ${noun}`;
}

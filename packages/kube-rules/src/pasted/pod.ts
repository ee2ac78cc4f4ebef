import type { Envelope } from "@failform/error-envelope";
import { problemOfPod } from "../diagnosis/pod.js";
import { stateOf } from "../diagnosis/pod-state.js";
import { isPending, type Problem, withDetails } from "../diagnosis/problem.js";
import { podTerminating } from "../diagnosis/terminating.js";
import { failures } from "../failures/table.js";
import { conditionOf, type Pod } from "../objects.js";
import type { Subject } from "./event-failure.js";
import { besideCrash, verdictDespiteHealth, verdictOfTroubles } from "./events.js";
import { isCrashLoop, isProbeKill, type Trouble, troublesIn } from "./troubles.js";
import { type Strength, strongest, type Verdict } from "./verdict.js";
import { statusesOf, wholePod, withContainers, workloadOf } from "./whole-pod.js";

// A paste does not say how long ago it was made, and whoever pastes it has seen the state last.
const LASTED_MS = 86_400_000;
const MANY_RESTARTS = 3;
const STARTING = /^(?:ContainerCreating|PodInitializing)$/;

/** `isPartial`: some of its spec is missing. */
export function verdictOfPod(pod: Pod, isPartial: boolean, subject: Subject): Verdict | undefined {
  const verdict = weighed(wholePod(pod), isPartial, subject);
  // A failure that says little is grouped by where it happened.
  return verdict && { ...verdict, failure: withDetails(verdict.failure, { workload: workloadOf(pod) }) };
}

function weighed(pod: Pod, isPartial: boolean, known: Subject): Verdict | undefined {
  const waits = statusesOf(pod).flatMap(({ state }) => state?.waiting ?? []);
  const wait = waits.find(({ reason = "" }) => !STARTING.test(reason));
  const subject = { ...known, waitingFor: wait?.reason };
  const isScheduled = Boolean(pod.spec?.nodeName || statusesOf(pod).length > 0);
  const troubles = troublesIn(subject.events).filter(({ step }) => step !== "schedule" || !isScheduled);
  const snapshot = {
    pod,
    isPartial,
    events: withContainers(subject.events, pod),
    reader: subject.reader,
    now: subject.now + LASTED_MS,
    crashesSince: keepsCrashing(pod, troubles) ? -1 : undefined,
  };

  const problem = problemOfPod(snapshot);
  const stuck = podTerminating(snapshot)?.failure;
  if (stuck && (!problem || failures.is(problem.failure, "PodDeleted"))) {
    const isExplained =
      pod.metadata?.finalizers?.length || subject.events.some(({ reason }) => reason === "FailedKillPod");
    return { failure: stuck, strength: isExplained ? "stated" : "bare" };
  }
  if (!problem && isHealthy(pod)) return verdictDespiteHealth(troubles, subject);

  // `describe` leaves out why a container waits, and the messages of conditions.
  const lacksWords = wait
    ? !wait.message
    : conditionOf(pod, "PodScheduled", "False")?.message === undefined && !isScheduled;
  const own = problem
    ? { failure: problem.failure, strength: strengthOf(problem, lacksWords, subject.now) }
    : unexplained(pod, wait);
  if (own && isBareCrash(own.failure)) return besideCrash(own, troubles, subject, !problem);
  // It runs again, so a log beside it may tell of something newer.
  if (own?.strength === "stated") return isHealthy(pod) ? { ...own, strength: "symptom" } : own;
  const told = verdictOfTroubles(troubles, subject);
  // Of two that are equally vague about one failure, the event has the cluster's own words.
  const isRetold =
    own && told && failures.is(own.failure, "ErrImagePull") && failures.is(told.failure, "ErrImagePull");
  return strongest([isRetold ? told : own, own, told, notReady(pod, subject)]);
}

function strengthOf(problem: Problem, lacksWords: boolean, now: number): Strength {
  const { failure, vague } = problem;
  // A program that ends well has no error in its log to outweigh this.
  if (isBareCrash(failure)) return failure.details?.exitCode === 0 ? "symptom" : "bare";
  if (isPending(problem, now)) return "bare";
  if (failures.is(failure, "ProbeFailed")) return vague ? "bare" : "symptom";
  // The end of a log, in which no cause was found.
  if (failures.is(failure.cause, "Error") && failure.cause?.message.includes("\n")) return "symptom";
  // Only events tell of these, and they say how much they explain.
  if (failures.is(failure, "FailedMount", "FailedCreatePodSandBox")) return "faint";
  const isFromWait = problem.restarts === undefined && !problem.lost;
  return vague || (isFromWait && lacksWords) ? "bare" : "stated";
}

function isBareCrash(failure: Envelope): boolean {
  return failures.is(failure, "CrashLoopBackOff", "ContainerFailed") && !failure.cause;
}

/** What a fragment says that has too little for any rule. */
function unexplained(pod: Pod, wait?: { reason?: string; message?: string }): Verdict | undefined {
  const [{ status }, title] = [pod, titleOf(pod)];
  if (wait?.reason === "CrashLoopBackOff")
    return {
      failure: failures.envelope(wait.reason, wait.message || `a container of ${title} keeps exiting`),
      strength: "bare",
    };
  if (wait?.reason) {
    const failure = failures.envelope(
      "ResourceFailed",
      wait.message || `a container of ${title} is in ${wait.reason}`,
      { code: wait.reason },
    );
    return { failure, strength: wait.message ? "stated" : "bare" };
  }
  if (status?.phase !== "Failed") return undefined;
  return { failure: failures.envelope("PodFailed", status.message || `${title} failed`), strength: "bare" };
}

function notReady(pod: Pod, { events }: Subject): Verdict | undefined {
  if (pod.status?.phase !== "Pending" && !conditionOf(pod, "Ready", "False")) return undefined;
  const isPlaced = pod.spec?.nodeName || pod.status?.phase === "Running" || statusesOf(pod).length === 0;
  const why = conditionOf(pod, "Ready", "False")?.message;
  const state =
    (isPlaced && pod.status?.phase ? stateOf(pod, events) : "not ready") + (why ? `: ${why}` : "");
  return { failure: failures.envelope("NotReady", `${titleOf(pod)} is ${state}`), strength: "faint" };
}

function titleOf({ metadata }: Pod): string {
  return metadata?.name ? `pod "${metadata.name}"` : "the pod";
}

/** Whether a crash counts though the container is running again. */
function keepsCrashing(pod: Pod, troubles: Trouble[]): boolean {
  const events = troubles.map(({ event }) => event);
  const statuses = statusesOf(pod);
  if (
    events.some(isProbeKill) ||
    statuses.some(({ lastState }) => lastState?.terminated?.reason === "OOMKilled")
  )
    return true;
  if (!isHealthy(pod) && events.some(isCrashLoop)) return true;
  if (events.some(({ reason }) => reason === "Unhealthy")) return false;
  return !isHealthy(pod) || statuses.some(({ restartCount }) => restartCount >= MANY_RESTARTS);
}

function isHealthy(pod: Pod): boolean {
  const { phase, containerStatuses = [] } = pod.status ?? {};
  if (phase === "Succeeded" || conditionOf(pod, "Ready")) return true;
  return (
    phase !== "Pending" &&
    !conditionOf(pod, "Ready", "False") &&
    containerStatuses.length > 0 &&
    containerStatuses.every(({ ready, state }) => ready && state?.running)
  );
}

import { conditionOf, type Event, lastSeen, latest } from "../../api/objects.js";
import { knowledgeOf } from "../known-cause.js";
import type { ContainerSnapshot, PodSnapshot } from "../pod.js";
import { failure, type Problem } from "../problem.js";

// By the reason of the event.
const SANDBOX_FAILURES = new Map([
  ["FailedMount", "FailedMount"],
  ["FailedAttachVolume", "FailedMount"],
  ["FailedMapVolume", "FailedMount"],
  ["FailedCreatePodSandBox", "FailedCreatePodSandBox"],
  ["NetworkNotReady", "FailedCreatePodSandBox"],
]);

export function unschedulable({ pod }: PodSnapshot): Problem | undefined {
  const condition = conditionOf(pod, "PodScheduled", "False");
  if (!condition || condition.reason === "SchedulingGated") return undefined;
  // What follows the reasons is the same for nearly every pod, and buries them.
  const [reasons] = (condition.message ?? "").split(/,? (?:no new claims to deallocate|preemption:)/);
  const words = reasons || "no node fits the pod";
  return {
    ends: "grace",
    failure: failure("FailedScheduling", words, {
      phase: "schedule",
      retryable: true,
      ...knowledgeOf(words),
    }),
  };
}

/** Volumes and the network come before any container, and only events tell of them. */
export function noSandbox({ pod, events }: PodSnapshot): Problem | undefined {
  const statuses = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const isPast =
    pod.status?.phase !== "Pending" ||
    conditionOf(pod, "PodReadyToStartContainers") ||
    statuses.some(
      ({ state }) => !/^(?:ContainerCreating|PodInitializing)$/.test(state?.waiting?.reason ?? ""),
    );
  if (isPast) return undefined;

  const isFailure = ({ reason = "" }: Event): boolean => SANDBOX_FAILURES.has(reason);
  const last = latest(events, isFailure);
  // The status is not updated during a long pull, but a pull starts only once the sandbox is up.
  if (!last || events.some((event) => event.reason === "Pulling" && lastSeen(event) >= lastSeen(last)))
    return undefined;
  // Every two minutes the kubelet adds a summary that leaves the reason out.
  const event =
    latest(
      events,
      (each) => isFailure(each) && !each.message?.includes("timed out waiting for the condition"),
    ) ?? last;
  const name = SANDBOX_FAILURES.get(event.reason ?? "") ?? "FailedMount";
  const words =
    event.message?.replace(/^\(combined from similar events\): |rpc error: code = \w+ desc = /g, "") || name;
  const fault =
    name === "FailedMount" && /not found|non-existent|type check failed/.test(words) ? "user" : undefined;
  return {
    ends: "grace",
    failure: failure(name, words, { phase: "start", retryable: true, fault, ...knowledgeOf(words) }),
  };
}

export function cannotCreate({ status }: ContainerSnapshot): Problem | undefined {
  const { reason = "", message } = status.state?.waiting ?? {};
  if (!["CreateContainerConfigError", "CreateContainerError", "ImageInspectError"].includes(reason))
    return undefined;
  const words = message || `cannot create container "${status.name}"`;
  const isConfig = reason === "CreateContainerConfigError";
  return {
    ends: "grace",
    failure: failure(isConfig ? reason : "CreateContainerError", words, {
      phase: "start",
      retryable: true,
      fault: isConfig ? "user" : undefined,
      ...knowledgeOf(words),
    }),
  };
}

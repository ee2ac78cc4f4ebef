import { conditionOf, type Event, lastSeen, latest } from "../../api/objects.js";
import { firstSeen } from "../age.js";
import { knowledgeOf, plainWords } from "../known-cause.js";
import type { ContainerSnapshot, PodSnapshot } from "../pod.js";
import { failure, type Problem } from "../problem.js";
import { retryAfter } from "../retry.js";
import { startError } from "./crash.js";

// By the reason of the event.
const SANDBOX_FAILURES = new Map([
  ["FailedMount", "FailedMount"],
  ["FailedAttachVolume", "FailedMount"],
  ["FailedMapVolume", "FailedMount"],
  ["FailedCreatePodSandBox", "FailedCreatePodSandBox"],
  ["NetworkNotReady", "FailedCreatePodSandBox"],
]);
const MOUNT_BACK_OFF_MS = 122_000;

const CREATE_FAILURES = [
  "CreateContainerConfigError",
  "CreateContainerError",
  "PreCreateHookError",
  "PreStartHookError",
];
// CRI-O looks for the command as it creates the container, where containerd does as it starts it.
const NO_COMMAND = /executable file .*not found|exec: "[^"]*": /;

/** Volumes and the network come before any container, and only events tell of them. */
export function noSandbox({ pod, events, now }: PodSnapshot): Problem | undefined {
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
  const words = plainWords(event.message) || name;
  const fault =
    name === "FailedMount" && /not found|non-existent|type check failed/.test(words) ? "user" : undefined;
  return {
    ends: "grace",
    retry:
      name === "FailedMount"
        ? retryAfter(
            {
              since: firstSeen(events.filter(isFailure)),
              longestMs: MOUNT_BACK_OFF_MS,
              failedAt: lastSeen(last),
              events,
            },
            now,
          )
        : undefined,
    failure: failure(name, words, { phase: "start", retryable: true, fault, ...knowledgeOf(words) }),
  };
}

export function cannotCreate({ status }: ContainerSnapshot): Problem | undefined {
  const { reason = "", message } = status.state?.waiting ?? {};
  if (!CREATE_FAILURES.includes(reason)) return undefined;
  const words = message || `cannot create container "${status.name}"`;
  if (reason === "CreateContainerError" && NO_COMMAND.test(words)) return startError(words);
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

import { knowledgeOf, plainWords } from "../../failures/from-words.js";
import { failures } from "../../failures/table.js";
import { conditionOf, type Event, firstSeen, lastSeen, latest } from "../../objects.js";
import type { Problem } from "../problem.js";
import { retryAfter } from "../retry.js";
import type { ContainerSnapshot, PodSnapshot } from "../snapshot.js";
import { startError } from "./crash.js";

// The reasons of events.
const MOUNT_FAILURES = ["FailedMount", "FailedAttachVolume", "FailedMapVolume"];
const SANDBOX_FAILURES = [...MOUNT_FAILURES, "FailedCreatePodSandBox", "NetworkNotReady"];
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
export function noSandbox({ pod, events, now, reader }: PodSnapshot): Problem | undefined {
  const statuses = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const isPast =
    pod.status?.phase !== "Pending" ||
    conditionOf(pod, "PodReadyToStartContainers") ||
    statuses.some(
      ({ state }) => !/^(?:ContainerCreating|PodInitializing)$/.test(state?.waiting?.reason ?? ""),
    );
  if (isPast) return undefined;

  const isFailure = ({ reason = "" }: Event): boolean => SANDBOX_FAILURES.includes(reason);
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
  const isMount = MOUNT_FAILURES.includes(event.reason ?? "");
  const name = isMount ? "FailedMount" : "FailedCreatePodSandBox";
  const words = plainWords(event.message) || name;
  const fault = isMount && /not found|non-existent|type check failed/.test(words) ? "user" : undefined;
  const since = firstSeen(events.filter(isFailure));
  const backOff = { since, longestMs: MOUNT_BACK_OFF_MS, failedAt: lastSeen(last), events };
  return {
    ends: "grace",
    retry: isMount ? retryAfter(backOff, now) : undefined,
    failure: failures.envelope(name, words, { retryable: true, fault, ...knowledgeOf(words, reader) }),
  };
}

export function cannotCreate({ status, reader }: ContainerSnapshot): Problem | undefined {
  const { reason = "", message } = status.state?.waiting ?? {};
  if (!CREATE_FAILURES.includes(reason)) return undefined;
  const words = message || `cannot create container "${status.name}"`;
  if (reason === "CreateContainerError" && NO_COMMAND.test(words)) return startError(reader, words);
  const isConfig = reason === "CreateContainerConfigError";
  const facts = { retryable: true, fault: isConfig ? "user" : undefined, ...knowledgeOf(words, reader) };
  return {
    ends: "grace",
    failure: failures.envelope(isConfig ? reason : "CreateContainerError", words, facts),
  };
}

import { type FailureName, failures } from "../failures/table.js";
import type { Strength, Verdict } from "./verdict.js";

/** A row of `kubectl get pods`. */
export interface ListedPod {
  name: string;
  namespace?: string;
  status: string;
  isReady: boolean;
  restarts: number;
  ageMs: number;
}

const STATUSES: [RegExp, FailureName, Strength][] = [
  [/^OOMKilled$/, "OOMKilled", "stated"],
  [
    /^(?:ErrImagePull|ImagePullBackOff|RegistryUnavailable|SignatureValidationFailed)$/,
    "ErrImagePull",
    "symptom",
  ],
  [/^InvalidImageName$/, "InvalidImageName", "symptom"],
  [/^ErrImageNeverPull$/, "ErrImageNeverPull", "symptom"],
  [/^ImageInspectError$/, "ImageInspectError", "symptom"],
  [/^CreateContainerConfigError$/, "CreateContainerConfigError", "symptom"],
  [/^CreateContainerError$/, "CreateContainerError", "symptom"],
  [/^(?:RunContainerError|StartError|ContainerCannotRun)$/, "StartError", "symptom"],
  [/^Evicted$/, "Evicted", "symptom"],
  [/^(?:OutOf\w+|UnexpectedAdmissionError|NodeAffinity|SysctlForbidden)$/, "PodRejected", "symptom"],
  [/^DeadlineExceeded$/, "DeadlineExceeded", "symptom"],
  [/^CrashLoopBackOff$/, "CrashLoopBackOff", "bare"],
  [/Error$|^(?:ExitCode|Signal):|^ContainerStatusUnknown$/, "ContainerFailed", "bare"],
  [/^(?:NodeLost|Unknown)$/, "NodeLost", "bare"],
];
// A pod that is younger than this may only be starting.
const STARTING_MS = 300_000;

export function failureOfListedPod(pod: ListedPod): Verdict | undefined {
  const { name, namespace, status, isReady, restarts, ageMs } = pod;
  const details = { pod: name, namespace, restarts: restarts || undefined };
  const [, failure, strength] = STATUSES.find(([words]) => words.test(status.replace(/^Init:/, ""))) ?? [];
  const message = `pod "${name}" has the status ${status}`;
  if (failure && strength) return { failure: failures.envelope(failure, message, { details }), strength };
  // The age of one that is terminating does not say for how long.
  if (isReady || ageMs < STARTING_MS || /^(?:Completed|Succeeded|Terminating)$/.test(status))
    return undefined;
  return {
    failure: failures.envelope("NotReady", `${message}, and is not ready`, { details }),
    strength: "faint",
  };
}

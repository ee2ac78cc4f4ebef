// The one place where a phase's exit, output and error files become an envelope.
import { explain } from "@failform/diagnose";
import { type Envelope, rootCause, summarize } from "@failform/error-envelope";
import type { CommandResult } from "@failform/exec";
import type { PhaseEnd } from "./context.js";
import { KILLED, type Limits, NOT_RUN, type Phase, RECOVERY_FAILED, signalNumber } from "./phases.js";

export interface Evidence {
  phase: Phase;
  command: string;
  result: CommandResult;
  limits: Limits;
  /** What the phase added to `device-connector-error.json`. */
  connectorErrors: string;
}

const FAILED: Record<Phase, string> = {
  setup: "SetupFailed",
  provision: "ProvisionFailed",
  firmware_update: "FirmwareUpdateFailed",
  test: "TestFailed",
  allocate: "AllocateFailed",
  reserve: "ReserveFailed",
  cleanup: "CleanupFailed",
};

// Python's own exceptions, which mean a bug in the connector.
const CONNECTOR_BUG = /^(?:Type|Key|Attribute|Index|Name|UnboundLocal|Assertion|NotImplemented)Error$/;

// How this stage always ends in Testflinger's own connectors, after it has done all that it is for.
const STOCK_ALLOCATE = /\ballocate\(\) takes 1 positional argument but 2 were given$/;

// Known causes that come of the image or the release that a job asked for.
const JOBS_CHOICES = [
  "MAAS_IMAGE_UNAVAILABLE",
  "DOWNLOAD_NOT_FOUND",
  "DOWNLOAD_DENIED",
  "ARCHIVE_CORRUPT",
  "ENOSPC",
];

export function judgePhase(evidence: Evidence): PhaseEnd {
  const { error, durationMs } = evidence.result;
  return { seconds: durationMs / 1000, ...(error ? judgeFailure(evidence, error) : { status: 0, error }) };
}

function judgeFailure(evidence: Evidence, failure: Envelope): PhaseEnd {
  const { phase, limits, result } = evidence;
  // The lab's command line is not the user's to see, and says little.
  const { command: _, ...details } = failure.details ?? {};
  const error = { ...failure, details };
  const timedOut = (kind: "Global" | "Output", seconds: number | undefined, fault: string): PhaseEnd => ({
    status: KILLED,
    stop: { event: `${kind.toLowerCase()}_timeout`, detail: `ERROR: ${kind} timeout reached! (${seconds}s)` },
    error: { ...error, name: `${kind}Timeout`, fault, hint: limits.hint ?? error.hint },
  });
  switch (error.name) {
    case "CommandTimedOut":
      return timedOut(
        "Global",
        limits.total,
        phase === "test" || limits.setByJob ? "user" : "infrastructure",
      );
    case "CommandSilent":
      return timedOut("Output", limits.silence, "user");
    case "CommandCancelled": {
      const reason = { ...(error.cause ?? error), phase };
      // Cancelling is how a reservation is given back.
      if (phase === "reserve" && reason.name === "JobCancelled") return { status: 0, error: null };
      return { status: KILLED, stop: { event: "cancelled", detail: summarize(reason) }, error: reason };
    }
    case "CommandFailed":
      return judgeExit(evidence, error, result.exitCode ?? NOT_RUN);
    case "CommandKilled":
      return judgeExit(evidence, error, 256 - signalNumber(result.signal));
    default:
      return { status: NOT_RUN, error: { ...error, fault: "infrastructure" } };
  }
}

function judgeExit(evidence: Evidence, exit: Envelope, status: number): PhaseEnd {
  const { phase, result, connectorErrors } = evidence;
  const native = readConnectorErrors(connectorErrors);
  if (phase === "allocate" && STOCK_ALLOCATE.test(native?.message ?? "")) return { status, error: null };
  // In the test phase the code is the user's script's, unless the connector says that it is its own.
  const unrecoverable = status === RECOVERY_FAILED && (phase !== "test" || native?.name === "RecoveryError");
  const named = native
    ? withOutput(native, exit)
    : { ...exit, name: unrecoverable ? "RecoveryFailed" : FAILED[phase] };
  const error = withReported(named, result.reported);
  const isUsersScript = phase === "test" && !native && !isCommandMissing(evidence) && !isFileUnread(evidence);
  const fault = unrecoverable
    ? "infrastructure"
    : isUsersScript
      ? "user"
      : faultOf(error, phase, result.reported);
  const details = { ...error.details, ...exit.details };
  return {
    status,
    unrecoverable,
    error: { ...(fault === "user" ? error : blamingLab(error)), phase, fault, details },
  };
}

/** Whether the shell could not find or run a program that the lab's own command names. */
function isCommandMissing({ command, result }: Evidence): boolean {
  const missing =
    /^\/bin\/sh: (?:line )?(?:\d+: )?(\S+): (?:(?:command )?not found|Permission denied)\n$/.exec(
      result.output,
    )?.[1];
  return missing !== undefined && command.includes(missing);
}

/** Whether our connector could not read its device file, for which Testflinger's format has no entry. */
function isFileUnread({ result: { reported } }: Evidence): boolean {
  return reported?.name === "InvalidInput" && reported.fault === "infrastructure";
}

function readConnectorErrors(text: string): Envelope | undefined {
  const read = text.trim() === "" ? undefined : explain(text);
  // Only an entry has a phase. Other text was ranked as a log, which the phase's output does better.
  return read?.phase ? withoutSource(read) : undefined;
}

/** The file's own lines would only repeat the entry. */
function withoutSource({ excerpt, details, cause, suppressed, ...level }: Envelope): Envelope {
  const { line: _, ...facts } = details ?? {};
  return {
    ...level,
    cause: cause && withoutSource(cause),
    suppressed: suppressed?.map(withoutSource),
    details: facts,
    excerpt: excerpt?.includes("exception_") ? undefined : excerpt,
  };
}

/** An entry with nothing but a name leaves the output as the only clue. */
function withOutput(native: Envelope, exit: Envelope): Envelope {
  if (native.cause || native.message !== native.name) return native;
  return { ...native, possibleCause: exit.cause ?? exit.possibleCause, excerpt: exit.excerpt };
}

/** `FAILFORM_ERROR_FILE` holds either the same failure, whole, or its cause. */
function withReported(named: Envelope, reported: Envelope | null): Envelope {
  if (!reported) return named;
  return reported.name === named.name ? reported : { ...named, cause: reported, possibleCause: undefined };
}

function faultOf(error: Envelope, phase: Phase, reported: Envelope | null): string {
  if (CONNECTOR_BUG.test(error.name)) return "internal";
  if (phase === "setup" || phase === "cleanup") return "infrastructure";
  const stated = reported && (reported.fault ?? rootCause(reported).fault);
  return stated ?? (isJobsChoice(rootCause(error)) ? "user" : "infrastructure");
}

/** To `explain`, the user is whoever ran the tool. Here that is the lab, except for what a job picks. */
function isJobsChoice({ code = "", fault }: Envelope): boolean {
  return fault === "user" && JOBS_CHOICES.includes(code);
}

/** So that no level of the lab's failure points at the job's owner. */
function blamingLab(level: Envelope): Envelope {
  const fault = level.fault === "user" ? "infrastructure" : level.fault;
  return { ...level, fault, cause: level.cause && blamingLab(level.cause) };
}

import { explain } from "@failform/diagnose";
import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { sanitize, shorten } from "@failform/error-envelope/text";
import type { ErrorFile } from "./error-file.js";
import type { CommandOptions } from "./options.js";
import { describeStartFailure } from "./start/failure.js";
import type { Ending } from "./supervise.js";

export interface Evidence {
  command: string;
  args: readonly string[];
  options: CommandOptions;
  ending: Ending;
  output: string;
  written: ErrorFile;
}

export type Verdict = Pick<Envelope, "name" | "message"> & Partial<Envelope>;

const EXCERPT_LINES = 10;

export function hasFailed(ending: Ending, output: string): boolean {
  return ending.output?.outlet.problem !== undefined || endedBadly(ending, output);
}

/** Whether the command itself failed, whatever became of its output. */
function endedBadly(ending: Ending, output: string): boolean {
  return ending.stop !== undefined || (ending.exitCode !== 0 && !endedByClosedPipe(ending, output));
}

/** The closed pipe is ours: we close it when our own reader leaves, as `head` does, or cannot be written to. */
function endedByClosedPipe({ output: streams, signal, exitCode }: Ending, output: string): boolean {
  if (!streams?.outlet.hasClosed) return false;
  // A shell passes the signal on as 141, and a program that ignores it says so as it gives up.
  return signal === "SIGPIPE" || exitCode === 141 || /\b(?:broken ?pipe|EPIPE)/i.test(output.slice(-2000));
}

/** The envelope of a command that did not succeed, not yet masked or bounded. */
export function describeFailure(evidence: Evidence): Envelope {
  const { command, args, options, ending, output, written } = evidence;
  const label = options.label ?? `"${command}"`;
  const verdict = ending.startError
    ? describeStartFailure(ending.startError, command, options, label)
    : (describeLostOutput(evidence, label) ?? describeEnding(evidence, label));
  // Masked before it is quoted or cut, either of which would hide a secret from the mask.
  const words = [command, ...args].map((word) => sanitize(String(word), options.secrets));
  const details = {
    command: shorten(sanitize(words.map(quote).join(" ")), 300),
    ...(ending.exitCode !== null && { exitCode: ending.exitCode }),
    ...(ending.signal !== null && { signal: ending.signal }),
    ...(written.ignored && { errorFileIgnored: written.ignored }),
    ...verdict.details,
  };
  const excerpt = verdict.cause || verdict.possibleCause ? undefined : lastLines(output, options);
  return { cause: null, phase: null, excerpt, ...verdict, details };
}

/** The command was not told that its output was lost, so that comes before whatever it met later. */
function describeLostOutput(evidence: Evidence, label: string): Verdict | undefined {
  const { ending, output } = evidence;
  const problem = ending.output?.outlet.problem;
  if (!problem) return undefined;
  const alsoFailed = endedBadly(ending, output);
  return {
    name: "CommandOutputFailed",
    message: `the output of ${label} could not be written to ${problem.stream}`,
    cause: toEnvelope(problem.error, { stack: false }),
    suppressed: alsoFailed ? [{ cause: null, phase: null, ...describeEnding(evidence, label) }] : undefined,
  };
}

function describeEnding(evidence: Evidence, label: string): Verdict {
  const { options, ending, written } = evidence;
  const { timeoutMs = 0, silenceMs = 0 } = options;
  // What a command printed before it was ended may or may not be why it hung.
  switch (ending.stop?.kind) {
    case "timeout": {
      const message = `${label} did not finish within ${seconds(timeoutMs)}`;
      return { name: "CommandTimedOut", message, possibleCause: explained(evidence), details: { timeoutMs } };
    }
    case "silence": {
      const message = `${label} printed nothing for ${seconds(silenceMs)}`;
      return { name: "CommandSilent", message, possibleCause: explained(evidence), details: { silenceMs } };
    }
    case "cancel": {
      const reason = toEnvelope(ending.stop.reason, { stack: false, secrets: options.secrets });
      return {
        name: "CommandCancelled",
        message: `${label} was cancelled`,
        cause: reason.name === "AbortError" ? null : reason,
      };
    }
    case "output": {
      const cause = toEnvelope(ending.stop.problem, { secrets: options.secrets });
      return { name: "CommandOutputFailed", message: `the output of ${label} could not be taken`, cause };
    }
  }
  if (ending.signal === null) {
    const message = `${label} exited with code ${ending.exitCode}`;
    return { name: "CommandFailed", message, cause: written.envelope ?? explained(evidence) ?? null };
  }
  return {
    name: "CommandKilled",
    message: `${label} was killed by ${ending.signal.replace(/^SIG(?=\d)/, "real-time signal ")}`,
    cause: written.envelope ?? null,
    possibleCause: written.envelope ? undefined : explained(evidence),
    hint:
      ending.signal === "SIGKILL"
        ? "if nobody killed it, look in `dmesg` for the out-of-memory killer"
        : undefined,
  };
}

function explained({ output, options, ending }: Evidence): Envelope | undefined {
  if (output.trim() === "") return undefined;
  const found = explain(sanitize(output, options.secrets));
  if (found.name === "NoCauseFound") return undefined;
  // Line numbers would count from the start of the tail, not of the output.
  for (let level: Envelope | null = found; level && ending.output?.tail.truncated; level = level.cause) {
    delete level.details?.line;
  }
  return found;
}

function lastLines(output: string, { secrets }: CommandOptions): string {
  const lines = sanitize(output, secrets).trimEnd().split("\n").slice(-EXCERPT_LINES);
  return lines.map((line) => shorten(line, 300)).join("\n");
}

function seconds(milliseconds: number): string {
  return `${milliseconds / 1000} s`;
}

function quote(word: string): string {
  return /^[\w@%+=:,./*-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

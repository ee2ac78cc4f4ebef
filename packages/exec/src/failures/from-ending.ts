import { explain } from "@failform/diagnose";
import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { sanitize, shorten } from "@failform/error-envelope/text";
import type { ErrorFile } from "@failform/runtime/error-file";
import { mapLevels, withoutLineNumber } from "@failform/runtime/levels";
import { lastLines, shellQuoted } from "@failform/runtime/words";
import type { CommandOptions } from "../options.js";
import type { Ending } from "../supervise.js";
import { describeStartFailure } from "./from-start-error.js";
import { failures } from "./table.js";

interface FailedRun {
  command: string;
  args: readonly string[];
  options: CommandOptions;
  ending: Ending;
  output: string;
  written: ErrorFile;
}

export function hasFailed(ending: Ending, output: string): boolean {
  return ending.output?.ownStreams.problem !== undefined || endedBadly(ending, output);
}

/** Whether the command itself failed, whatever became of its output. */
function endedBadly(ending: Ending, output: string): boolean {
  return ending.stop !== undefined || (ending.exitCode !== 0 && !endedByClosedPipe(ending, output));
}

/** The closed pipe is ours: we close it when our own reader leaves, as `head` does, or cannot be written to. */
function endedByClosedPipe({ output: streams, signal, exitCode }: Ending, output: string): boolean {
  if (!streams?.ownStreams.hasClosed) return false;
  // A shell passes the signal on as 141, and a program that ignores it says so as it gives up.
  return signal === "SIGPIPE" || exitCode === 141 || /\b(?:broken ?pipe|EPIPE)/i.test(output.slice(-2000));
}

/** The envelope of a command that did not succeed, not yet masked or bounded. */
export function describeFailure(run: FailedRun): Envelope {
  const { command, args, options, ending, output, written } = run;
  const label = options.label ?? `"${command}"`;
  const failure = ending.startError
    ? describeStartFailure(ending.startError, command, options, label)
    : (describeLostOutput(run, label) ?? describeEnding(run, label));
  // Masked before it is quoted or cut, either of which would hide a secret from the mask.
  const words = [command, ...args].map((word) => sanitize(String(word), options.secrets));
  const details = {
    command: shorten(sanitize(words.map(quote).join(" ")), 300),
    ...(ending.exitCode !== null && { exitCode: ending.exitCode }),
    ...(ending.signal !== null && { signal: ending.signal }),
    ...(written.ignored && { errorFileIgnored: written.ignored }),
    ...failure.details,
  };
  const excerpt =
    failure.cause || failure.possibleCause ? undefined : lastLines(sanitize(output, options.secrets));
  return { ...failure, excerpt, details };
}

/** The command was not told that its output was lost, so that comes before whatever it met later. */
function describeLostOutput(run: FailedRun, label: string): Envelope | undefined {
  const { ending, output } = run;
  const problem = ending.output?.ownStreams.problem;
  if (!problem) return undefined;
  const message = `the output of ${label} could not be written to ${problem.stream}`;
  return failures.envelope("CommandOutputFailed", message, {
    cause: toEnvelope(problem.error, { stack: false }),
    suppressed: endedBadly(ending, output) ? [describeEnding(run, label)] : undefined,
  });
}

function describeEnding(run: FailedRun, label: string): Envelope {
  const { options, ending, written } = run;
  const { timeoutMs = 0, silenceMs = 0, secrets } = options;
  // What a command printed before it was ended may or may not be why it hung.
  switch (ending.stop?.kind) {
    case "timeout":
      return failures.envelope("CommandTimedOut", `${label} did not finish within ${timeoutMs / 1000} s`, {
        possibleCause: explained(run),
        details: { timeoutMs },
      });
    case "silence":
      return failures.envelope("CommandSilent", `${label} printed nothing for ${silenceMs / 1000} s`, {
        possibleCause: explained(run),
        details: { silenceMs },
      });
    case "cancel": {
      const reason = toEnvelope(ending.stop.reason, { stack: false, secrets });
      const cause = reason.name === "AbortError" ? null : reason;
      return failures.envelope("CommandCancelled", `${label} was cancelled`, { cause });
    }
    case "output": {
      const cause = toEnvelope(ending.stop.problem, { secrets });
      return failures.envelope("CommandOutputFailed", `the output of ${label} could not be taken`, { cause });
    }
  }
  if (ending.signal === null) {
    const cause = written.envelope ?? explained(run);
    return failures.envelope("CommandFailed", `${label} exited with code ${ending.exitCode}`, { cause });
  }
  const signal = ending.signal.replace(/^SIG(?=\d)/, "real-time signal ");
  return failures.envelope("CommandKilled", `${label} was killed by ${signal}`, {
    cause: written.envelope,
    possibleCause: written.envelope ? undefined : explained(run),
    hint:
      signal === "SIGKILL" ? "if nobody killed it, look in `dmesg` for the out-of-memory killer" : undefined,
  });
}

function explained({ output, options, ending }: FailedRun): Envelope | undefined {
  if (output.trim() === "") return undefined;
  const found = explain(sanitize(output, options.secrets));
  if (found.name === "NoCauseFound") return undefined;
  // Line numbers would count from the start of the tail, not of the output.
  return ending.output?.tail.truncated ? mapLevels(found, withoutLineNumber) : found;
}

function quote(word: string): string {
  return /^[\w@%+=:,./*-]+$/.test(word) ? word : shellQuoted(word);
}

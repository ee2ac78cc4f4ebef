import { constants } from "node:os";
import { InputError, type Session } from "@failform/cli-kit";
import { Masker, secretsIn } from "@failform/error-envelope/text";
import { type CommandResult, runCommand } from "@failform/exec";

export interface RunFlags {
  phase?: string;
  timeout?: number;
  silence?: number;
  killAfter?: number;
  secretEnv?: string[];
  subject?: string;
}

const EXIT_CODES: Record<string, number> = {
  CommandTimedOut: 124,
  CommandSilent: 124,
  CommandNotExecutable: 126,
  CommandNotFound: 127,
};

export async function run(command: string, args: string[], flags: RunFlags, session: Session): Promise<void> {
  const result = await runCommand(command, args, {
    phase: flags.phase,
    timeoutMs: flags.timeout,
    silenceMs: flags.silence,
    killAfterMs: flags.killAfter,
    secrets: (flags.secretEnv ?? []).map((name) => secretNamed(name, session)),
    // The output is the command's own and stays whole; the failure travels, so it loses these too.
    failureSecrets: secretsIn(process.env),
    signal: session.signal,
    // With --json, stdout is for the result line alone.
    passThrough: session.json ? "stderr" : true,
  });
  const { error, exitCode, signal, durationMs } = result;
  await session.finish({
    error,
    subject: flags.subject,
    fields: { exitCode, signal, durationMs },
    exitCode: exitCodeOf(result),
  });
}

function secretNamed(name: string, session: Session): string {
  const value = process.env[name];
  if (value === undefined)
    throw new InputError(`--secret-env ${name}: that variable is not set`, { name: "InvalidUsage" });
  if (value !== "" && new Masker([value]).mask(value) === value)
    session.log(`failform: --secret-env ${name}: a flag's value, such as 1 or true, is not masked`);
  return value;
}

function exitCodeOf({ error, exitCode, signal }: CommandResult): number | undefined {
  const known = EXIT_CODES[error?.name ?? ""];
  if (known) return known;
  const ended = error?.name === "CommandCancelled" ? error.cause?.details?.signal : signal;
  const number = Object.entries(constants.signals).find(([name]) => name === ended)?.[1];
  return number ? 128 + number : exitCode || undefined;
}

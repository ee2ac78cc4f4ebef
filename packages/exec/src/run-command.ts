import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { toEnvelope } from "@failform/error-envelope";
import { readErrorFile } from "./error-file.js";
import { describeFailure } from "./failure.js";
import type { CommandOptions, CommandResult } from "./options.js";
import { openPipes } from "./output/pipes.js";
import { type Ending, supervise } from "./supervise.js";

/** Runs a program, without a shell. Never rejects: every way to fail is an envelope in `error`. */
export async function runCommand(
  command: string,
  args: readonly string[] = [],
  options: CommandOptions = {},
): Promise<CommandResult> {
  const start = performance.now();
  // A full or read-only disk costs the error file, but must not stop the command that could mend it.
  const folder = await mkdtemp(resolve(tmpdir(), "failform-")).catch(() => undefined);
  const errorFile = folder && join(folder, "error.json");
  const notStarted = { exitCode: null, signal: null };

  let ending: Ending = { ...notStarted, stop: { kind: "cancel" } };
  if (!options.signal?.aborted) {
    const pipes = folder ? await openPipes(folder, options.mergeOutput ? 1 : 2) : [];
    ending = await supervise(command, args, options, { errorFile, pipes }).catch((startError: unknown) => ({
      ...notStarted,
      startError,
    }));
  }

  const failed = ending.exitCode !== 0 || ending.stop !== undefined;
  const secrets = [...(options.secrets ?? []), ...(options.failureSecrets ?? [])];
  const written = failed && errorFile ? await readErrorFile(errorFile, secrets) : {};
  if (folder) await rm(folder, { recursive: true, force: true }).catch(() => {});
  const output = ending.output?.tail.text() ?? "";
  const failure =
    failed && describeFailure({ command, args, options: { ...options, secrets }, ending, output, written });
  return {
    error: failure ? toEnvelope(failure, { phase: options.phase, secrets }) : null,
    exitCode: ending.exitCode,
    signal: ending.signal,
    output,
    stdout: ending.output?.captured.text() ?? "",
    reported: written.envelope ?? null,
    durationMs: Math.round(performance.now() - start),
  };
}

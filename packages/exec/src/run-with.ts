import { closeSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { toEnvelope } from "@failform/error-envelope";
import { readErrorFile } from "@failform/runtime/error-file";
import { describeFailure, hasFailed } from "./failures/from-ending.js";
import type { CommandOptions, CommandResult } from "./options.js";
import { openPipes, type Pipe } from "./output/pipes.js";
import { type Child, type Plan, planStart } from "./start/plan.js";
import { type Ending, supervise } from "./supervise.js";
import { NO_EXIT } from "./terminate/exit.js";

/** A command's whole run, whichever way it is started. Never rejects. */
export async function runWith(
  start: (plan: Plan, folder: string | undefined) => Promise<Child>,
  command: string,
  args: readonly string[],
  options: CommandOptions,
): Promise<{ result: CommandResult; isReaderStalled: boolean }> {
  const startedAt = performance.now();
  const folder = await makeTemporaryFolder();
  const errorFile = folder && join(folder, "error.json");

  async function runToEnd(): Promise<Ending> {
    const { signal } = options;
    if (signal?.aborted) return { ...NO_EXIT, stop: { kind: "cancel", reason: signal.reason } };
    let pipes: Pipe[] = [];
    try {
      if (folder) pipes = await openPipes(folder, options.mergeOutput ? 1 : 2);
      // Not while Node.js is collecting children, as it would collect a quick one before `supervise` has looked.
      await new Promise(setImmediate);
      const child = await start(planStart(command, args, options, errorFile, pipes), folder).finally(() => {
        for (const { descriptor } of pipes) closeSync(descriptor);
      });
      return await supervise(child, options, folder, pipes);
    } catch (startError) {
      for (const { reader } of pipes) reader.destroy();
      return { ...NO_EXIT, startError };
    }
  }

  const ending = await runToEnd();
  const output = ending.output?.tail.text() ?? "";
  const failed = hasFailed(ending, output);
  const secrets = [...(options.secrets ?? []), ...(options.failureSecrets ?? [])];
  const written = failed && errorFile ? await readErrorFile(errorFile, secrets) : {};
  if (folder) await rm(folder, { recursive: true, force: true }).catch(() => {});
  const failure =
    failed && describeFailure({ command, args, options: { ...options, secrets }, ending, output, written });
  const result = {
    error: failure ? toEnvelope(failure, { phase: options.phase, secrets }) : null,
    exitCode: ending.exitCode,
    signal: ending.signal,
    output,
    stdout: ending.output?.captured.text() ?? "",
    reported: written.envelope ?? null,
    durationMs: Math.round(performance.now() - startedAt),
  };
  return { result, isReaderStalled: ending.output?.isBehind ?? false };
}

/** For the pipes and the error file. A full or read-only disk must not stop the command that could mend it. */
async function makeTemporaryFolder(): Promise<string | undefined> {
  const makeIn = async (parent: string): Promise<string> => mkdtemp(resolve(parent, "failform-"));
  return makeIn(tmpdir())
    .catch(() => makeIn("/dev/shm"))
    .catch(() => undefined);
}

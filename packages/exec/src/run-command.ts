import type { CommandOptions, CommandResult } from "./options.js";
import { runWith } from "./run-with.js";
import { spawn } from "./start/spawn.js";

/**
 * Runs a program, without a shell. Never rejects: every way to fail is an envelope in `error`.
 *
 * @example
 * const { error, stdout } = await runCommand("git", ["rev-parse", "HEAD"], { capture: true, timeoutMs: 5000 });
 * if (error) throw toError(error);
 */
export async function runCommand(
  command: string,
  args: readonly string[] = [],
  options: CommandOptions = {},
): Promise<CommandResult> {
  return (await runWith(spawn, command, args, options)).result;
}

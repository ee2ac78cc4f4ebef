import type { CommandOptions, CommandResult } from "./options.js";
import { runWith } from "./run-with.js";
import { spawn } from "./start/spawn.js";

/** Runs a program, without a shell. Never rejects: every way to fail is an envelope in `error`. */
export async function runCommand(
  command: string,
  args: readonly string[] = [],
  options: CommandOptions = {},
): Promise<CommandResult> {
  return (await runWith(spawn, command, args, options)).result;
}

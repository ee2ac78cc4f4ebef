import { type CommandOptions, type CommandResult, runCommand } from "@failform/exec";
import { SHELL, shellArguments } from "../shell.js";
import type { Watchdog } from "./watchdog.js";

// Nothing else of the server's environment, which holds its credentials.
const INHERITED = ["PATH", "HOME", "LANG", "TMPDIR", "TZ"];

/** Runs one of an app's commands, so that nothing of it outlives either the command or the server. */
export async function launch(
  command: string,
  watchdog: Watchdog,
  options: CommandOptions,
): Promise<CommandResult> {
  let group: number | undefined;
  const result = await runCommand(SHELL, shellArguments(command), {
    ...options,
    env: { ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])), ...options.env },
    inheritEnv: false,
    mergeOutput: true,
    killLeftovers: true,
    onSpawn: (pid) => {
      group = pid;
      watchdog.watch(pid);
      options.onSpawn?.(pid);
    },
  });
  if (group !== undefined) watchdog.forget(group);
  if (result.error?.details) result.error.details.command = command;
  return result;
}

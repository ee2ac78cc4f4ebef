import type { Envelope } from "@failform/error-envelope";
import type { CommandOptions, CommandResult } from "@failform/exec";
import { attempt } from "./commands.js";
import type { StageContext } from "./context.js";

// A device gets new host keys with each image.
export const SSH_OPTIONS = [
  "StrictHostKeyChecking=no",
  "UserKnownHostsFile=/dev/null",
  "LogLevel=ERROR",
  "ConnectTimeout=20",
  "ServerAliveInterval=30",
].flatMap((option) => ["-o", option]);

/** Runs a shell command as `user@host`. Any value in it must have gone through `shellQuoted`. */
export function ssh(
  context: StageContext,
  target: string,
  command: string,
  options?: CommandOptions,
): Promise<CommandResult> {
  const defaults = { label: `ssh to ${target}`, timeoutMs: 60_000 };
  return attempt(context, sshCommand(target, command), { ...defaults, ...options });
}

/** Null if `target` lets the agent in. */
export async function checkSsh(context: StageContext, target: string): Promise<Envelope | null> {
  return (await ssh(context, target, "/bin/true")).error;
}

export function sshCommand(target: string, command: string): string[] {
  return ["ssh", ...SSH_OPTIONS, "-o", "BatchMode=yes", target, command];
}

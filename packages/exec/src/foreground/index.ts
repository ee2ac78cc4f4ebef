import { closeSync, fstatSync } from "node:fs";
import type { CommandOptions, CommandResult } from "../options.js";
import { runWith } from "../run-with.js";
import { isExecutable } from "../start/failure.js";
import type { Child, Plan } from "../start/plan.js";
import { startFromThread } from "./from-thread.js";
import { type Inheritance, notStarted, throughShell } from "./shell.js";
import { SignalRelay } from "./signals.js";

export type { Inheritance };

export interface ForegroundOptions
  extends Omit<CommandOptions, "cwd" | "input" | "onSpawn" | "mergeOutput" | "passThrough"> {
  /** Sends all of its output to our stderr. */
  toStderr?: boolean;
  /** What this process was started with, and Node.js would not pass on. */
  inheritance?: Inheritance;
}

/**
 * Runs a program in this process's place, for a process that does nothing else: it has our terminal,
 * streams and process group, and gets the signals that are sent to us. With `killAfterMs`, a SIGTERM that
 * was passed on is followed by SIGKILL. A word that is not UTF-8 can be given as bytes. Never rejects.
 */
export async function runInForeground(
  command: string | Buffer,
  args: readonly (string | Buffer)[] = [],
  { toStderr, inheritance = {}, ...given }: ForegroundOptions = {},
): Promise<CommandResult> {
  setOutputBlocking(true);
  // One pipe for both is the only way to keep their order.
  const mergeOutput = toStderr || isSameFile(1, 2);
  const options: CommandOptions = { ...given, mergeOutput, passThrough: toStderr ? "stderr" : true };
  const { descriptors = [] } = inheritance;

  async function start(detached: Plan, folder: string | undefined): Promise<Child> {
    const plan: Plan = { ...detached, detached: false };
    for (let number = 3; number <= Math.max(...descriptors); number++)
      plan.stdio.push(descriptors.includes(number) ? number : "ignore");
    // The system says better than a shell why a program cannot be started.
    const mayStart = typeof command !== "string" || isExecutable(command, options);
    const whole = mayStart ? throughShell(plan, [command, ...args], inheritance, mergeOutput) : plan;

    const child = await new SignalRelay(options.killAfterMs).attend(() => startFromThread(whole), folder);
    // Whoever has the other end must see it close when the command closes it.
    for (const descriptor of descriptors) closeSync(descriptor);
    return { ...child, exited: child.exited.then((exit) => notStarted(exit, plan) ?? exit) };
  }
  const result = await runWith(start, String(command), args.map(String), options);
  // A reader that has stalled may be why, and must not keep the failure from being reported too.
  if (result.error?.name === "CommandTimedOut") setOutputBlocking(false);
  return result;
}

/** Node.js makes a pipe non-blocking, for all who share it, and most programs fail when it is then full. */
function setOutputBlocking(isBlocking: boolean): void {
  for (const stream of [process.stdout, process.stderr])
    if (!stream.isTTY) Reflect.get(stream, "_handle")?.setBlocking?.(isBlocking);
}

function isSameFile(...descriptors: [number, number]): boolean {
  const [one, other] = descriptors.map((descriptor) => fstatSync(descriptor, { bigint: true }));
  return one?.dev === other?.dev && one?.ino === other?.ino;
}

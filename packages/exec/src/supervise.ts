import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { childEnvironment } from "./environment.js";
import type { CommandOptions } from "./options.js";
import { Output } from "./output/output.js";
import type { Pipe } from "./output/pipes.js";
import { Family } from "./terminate/family.js";
import { type Stop, watchLimits } from "./terminate/limits.js";

/** How a command ended, before anything is made of it. */
export interface Ending {
  exitCode: number | null;
  signal: string | null;
  stop?: Stop;
  /** Why it never started. */
  startError?: unknown;
  output?: Output;
}

export interface Plumbing {
  errorFile: string | undefined;
  /** For stdout, and for stderr unless the two are merged. None where pipes cannot be made. */
  pipes: Pipe[];
}

/** Starts the command in a process group of its own, and sees it to its end. */
export async function supervise(
  command: string,
  args: readonly string[],
  options: CommandOptions,
  plumbing: Plumbing,
): Promise<Ending> {
  const { pipes, errorFile } = plumbing;
  const child = start(command, args, options, plumbing);
  if (child.pid === undefined) {
    for (const { reader } of pipes) reader.destroy();
    const [startError] = await once(child, "error");
    return { exitCode: null, signal: null, startError };
  }

  const startedAt = performance.now();
  const ending: Ending = { exitCode: null, signal: null };
  const family = new Family(child.pid, errorFile);
  const stopped = deferred();
  const stop = (why: Stop): void => {
    ending.stop ??= why;
    stopped.resolve();
  };
  const output = new Output(options, (problem) => stop({ kind: "output", problem }));
  const stdout = pipes[0]?.reader ?? child.stdout;
  const stderr = pipes[1]?.reader ?? child.stderr;
  if (stdout) output.read(stdout, "stdout");
  if (stderr) output.read(stderr, options.mergeOutput ? "stdout" : "stderr");
  // Not `close`, which also waits for every holder of the pipes.
  const exited = new Promise<void>((resolve) => {
    child.once("exit", (exitCode, signal) => resolve(void Object.assign(ending, { exitCode, signal })));
  });
  try {
    options.onSpawn?.(child.pid);
  } catch (problem) {
    stop({ kind: "output", problem });
  }

  const stopWatching = watchLimits(options, startedAt, () => output.silentForMs, stop);
  await Promise.race([exited, stopped.promise]);
  stopWatching();
  if (ending.stop || options.killLeftovers) {
    await family.end(options.killAfterMs ?? 5000);
    await briefly(exited);
  }
  family.release();
  await output.drain();
  child.stdin?.destroy();
  // A reader that has stalled must not outlast a deadline.
  if (output.isBehind) {
    const stopWaiting = watchLimits(options, startedAt, () => 0, stop);
    await Promise.race([output.delivered(), stopped.promise]);
    stopWaiting();
    await briefly(output.delivered());
  }
  return { ...ending, output };
}

// Not through execa, which crashes the whole process when no file descriptor is left for a child.
function start(
  command: string,
  args: readonly string[],
  options: CommandOptions,
  plumbing: Plumbing,
): ChildProcess {
  const { input, passThrough, cwd } = options;
  const [stdout, stderr = stdout] = plumbing.pipes.map(({ descriptor }) => descriptor);
  const stdin = input !== undefined ? "pipe" : passThrough ? "inherit" : "ignore";
  const env = childEnvironment(options, plumbing.errorFile);
  try {
    const stdio = [stdin, stdout ?? "pipe", stderr ?? "pipe"] satisfies StdioOptions;
    const child = spawn(command, args, { cwd, env, stdio, detached: true });
    // A command need not read its input.
    child.stdin?.on("error", () => {}).end(input);
    return child;
  } catch (error) {
    for (const { reader } of plumbing.pipes) reader.destroy();
    throw error;
  } finally {
    for (const { descriptor } of plumbing.pipes) closeSync(descriptor);
  }
}

function deferred(): { promise: Promise<void>; resolve: () => void } {
  let resolve = (): void => {};
  const promise = new Promise<void>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

/** Waits at most a second, for what should be over already. */
function briefly(work: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, 1000);
    void work.then(() => resolve(clearTimeout(timer)));
  });
}

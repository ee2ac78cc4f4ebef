import { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { execa, type Options } from "execa";
import type { Exit } from "../terminate/exit.js";
import type { Child, Plan } from "./plan.js";
import { keepInputBlocking } from "./standard-input.js";

keepInputBlocking();

/** Starts a planned command through execa. Rejects with the system's reason if it cannot. */
export async function spawn({ command, args, cwd, ...plan }: Plan): Promise<Child> {
  let refusal: Promise<unknown> | undefined;
  // Two things that execa 9 gets wrong can only be mended on the process object, before execa has it.
  const mend = (message: unknown): void => {
    const created: unknown = Object(message).process;
    if (!(created instanceof ChildProcess)) return;
    // With no descriptor left, execa throws before it listens, and this event would end the process.
    refusal = new Promise((resolve) => created.once("error", resolve));
    setWorkingFolder(created, cwd);
  };
  subscribe("child_process", mend);
  try {
    const own = { extendEnv: false, buffer: false, reject: false, cleanup: false, verbose: "none" } as const;
    const subprocess = execa(command, args, { ...plan, ...own, cwd: "/" } as Options);
    unsubscribe("child_process", mend);
    const { pid, stdout, stderr } = subprocess;
    if (pid === undefined) {
      refusal = undefined;
      throw (await subprocess).cause;
    }
    // Not execa's promise, which also waits for everything that holds the command's streams.
    const exited = new Promise<Exit>((resolve) => {
      subprocess.once("exit", (exitCode, signal) => resolve({ exitCode, signal }));
    });
    return { pid, stdout, stderr, exited };
  } catch (error) {
    unsubscribe("child_process", mend);
    throw (await refusal) ?? error;
  }
}

/**
 * execa enters ours again by its name, which fails if it was deleted, is closed to us or is not UTF-8.
 * And it takes `link/..` for the folder of the link.
 */
function setWorkingFolder(created: ChildProcess, cwd: string | undefined): void {
  const start: (options: object) => unknown = Reflect.get(created, "spawn");
  Reflect.set(created, "spawn", (options: object) => start.call(created, { ...options, cwd }));
}

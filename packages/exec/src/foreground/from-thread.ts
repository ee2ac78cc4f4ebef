import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { readProcess } from "@failform/runtime/processes";
import type { Child, Plan } from "../start/plan.js";
import { type Exit, withRealTimeSignal } from "../terminate/exit.js";
import { ownLimit } from "./own-limit.js";

// execa is loaded only where it runs, and from the CommonJS build, in which it is one file and not a hundred.
const require = createRequire(import.meta.url);

export interface Task {
  plan: Plan;
  /** The thread sleeps while this holds 0. */
  released: Int32Array;
}

export type Started = { pid: number } | { message: string; code?: string };

/**
 * Node.js loses a real-time signal as it collects the process that it killed. So the command is started by
 * a thread that then sleeps, and collects it only when we have read in /proc how it ended.
 */
export async function startFromThread(plan: Plan): Promise<Child> {
  // Streams cannot pass between threads. And one that finds too little address space aborts the process.
  if (plan.stdio.includes("pipe") || ownLimit("address space") < 2 ** 31) return startHere(plan);
  const task: Task = { plan, released: new Int32Array(new SharedArrayBuffer(4)) };
  const thread = new Worker(require.resolve("./thread.cjs"), {
    workerData: task,
    // Or it would load again what NODE_OPTIONS names.
    env: {},
    execArgv: [],
    resourceLimits: { codeRangeSizeMb: 16 },
  });
  // A thread does not start in a deleted folder, or with too few descriptors.
  const [started]: Started[] = await once(thread, "message").catch(() => []);
  if (!started) return startHere(plan);
  if (!("pid" in started)) throw Object.assign(new Error(started.message), started);

  const { pid } = started;
  let waitStatus = 0;
  const look = (): void => {
    const entry = readProcess(pid);
    if (entry?.parent === process.pid && !entry.isZombie) return;
    process.off("SIGCHLD", look);
    waitStatus = entry?.waitStatus ?? 0;
    Atomics.store(task.released, 0, 1);
    Atomics.notify(task.released, 0);
  };
  process.on("SIGCHLD", look);
  look();
  const exited = new Promise<Exit>((resolve) => {
    thread.once("message", (exit: Exit) => resolve(withRealTimeSignal(exit, waitStatus)));
  });
  return { pid, exited, seesRealTimeSignals: true };
}

function startHere(plan: Plan): Promise<Child> {
  const { spawn }: typeof import("../start/spawn.js") = require("./spawn.cjs");
  return spawn(plan);
}

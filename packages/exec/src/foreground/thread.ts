// The thread that starts and collects the command for `startFromThread`.
import { parentPort, workerData } from "node:worker_threads";
import { spawn } from "../start/spawn.js";
import type { Started, Task } from "./from-thread.js";

const { plan, released }: Task = workerData;
const tell = (started: Started): void => parentPort?.postMessage(started);

spawn(plan).then(
  async ({ pid, exited }) => {
    tell({ pid });
    Atomics.wait(released, 0, 0);
    parentPort?.postMessage(await exited);
  },
  ({ message, code }: NodeJS.ErrnoException) => tell({ message, code }),
);

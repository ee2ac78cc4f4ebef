import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:net";
import { failures } from "../failures/table.js";
import type { Tree } from "../host/tree.js";

/**
 * Keeps other applies off this host. The lock is an abstract socket, which the kernel frees however its
 * process ends, and which leaves no file behind.
 */
export async function withLock<T>({ root }: Tree, work: () => Promise<T>): Promise<T> {
  const { dev, ino } = statSync(root);
  const lock = createServer((socket) => socket.destroy()).listen(`\0failform-node-daemon:${dev}:${ino}`);
  try {
    await once(lock, "listening");
  } catch (cause) {
    const hint = "wait for it to end; `ss -xlp | grep failform` shows its process";
    throw failures.error("HostBusy", "another apply holds this host's lock", { hint, cause });
  }
  try {
    return await work();
  } finally {
    await once(lock.close(), "close");
  }
}

import { lstat, readlink, rm, symlink } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { field } from "@failform/runtime/json";
import { processExists } from "@failform/runtime/processes";

// Longer than any one delivery may take.
const STALE_MS = 20_000;

/**
 * Runs `work` unless another process is delivering from this folder. The lock only saves repeats,
 * so where it cannot be made, or is wrongly taken over, nothing is lost.
 */
export async function whileLocked<T>(folder: string, work: () => Promise<T>): Promise<T | undefined> {
  const path = join(folder, "sending");
  const release = (): Promise<void> => rm(path, { force: true }).catch(() => undefined);
  try {
    // A link is made, with its owner in it, in one step.
    await symlink(`${process.pid}@${hostname()}`, path);
  } catch (error) {
    if (field(error, "code") !== "EEXIST") return work();
    if (!(await isStale(path))) return undefined;
    await release();
    return (await isStale(path)) ? work() : whileLocked(folder, work);
  }
  try {
    return await work();
  } finally {
    await release();
  }
}

async function isStale(path: string): Promise<boolean> {
  try {
    if (Math.abs(Date.now() - (await lstat(path)).mtimeMs) > STALE_MS) return true;
    const owner = await readlink(path);
    const [pid, host] = owner.split("@");
    // The owner may just have released it and exited, and another process have taken it since.
    return host === hostname() && !processExists(Number(pid)) && (await readlink(path)) === owner;
  } catch {
    return false;
  }
}

import { readdir, readFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";

export const MARKER_VARIABLE = "FAILFORM_JOB_MARKER";

/**
 * Kills what a job was running when its agent died. The processes are found by their environment, as a
 * stored process id may by now be another program's. Only Linux shows that.
 */
export async function killOrphans(marker: string): Promise<void> {
  for (let round = 0; round < 100; round++) {
    const orphans = await findMarked(`${MARKER_VARIABLE}=${marker}\0`);
    if (orphans.length === 0) return;
    // A group too, where the orphan leads one: its children may have cleared their environment.
    for (const target of orphans.flatMap((pid) => [-pid, pid])) {
      try {
        process.kill(target, "SIGKILL");
      } catch {
        // It has ended, or leads no group.
      }
    }
    await setTimeout(50);
  }
}

async function findMarked(entry: string): Promise<number[]> {
  const found: number[] = [];
  for (const name of await readdir("/proc").catch(() => [])) {
    if (!/^\d+$/.test(name) || Number(name) === process.pid) continue;
    const environment = await readFile(`/proc/${name}/environ`, "utf8").catch(() => "");
    if (environment.includes(entry)) found.push(Number(name));
  }
  return found;
}

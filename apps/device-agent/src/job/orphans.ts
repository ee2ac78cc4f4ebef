import { kill, liveProcesses, readProc } from "@failform/runtime/processes";
import { pause } from "@failform/runtime/timers";

export const MARKER_VARIABLE = "FAILFORM_JOB_MARKER";

/**
 * Kills what a job was running when its agent died. The processes are found by their environment, as a
 * stored process id may by now be another program's. Only Linux shows that.
 */
export async function killOrphans(marker: string): Promise<void> {
  for (let round = 0; round < 100; round++) {
    const orphans = (liveProcesses() ?? []).filter(
      ({ pid }) => pid !== process.pid && readProc(pid, "environ").includes(`${MARKER_VARIABLE}=${marker}\0`),
    );
    if (orphans.length === 0) return;
    // A group too, where the orphan leads one: its children may have cleared their environment.
    for (const target of orphans.flatMap(({ pid }) => [-pid, pid])) kill(target, "SIGKILL");
    await pause(50);
  }
}

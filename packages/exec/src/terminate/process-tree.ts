import { readlinkSync } from "node:fs";
import { atExit, cancelAtExit } from "@failform/runtime/at-exit";
import { backoffMs } from "@failform/runtime/backoff";
import { kill, liveProcesses, type ProcessEntry, readProc, readProcess } from "@failform/runtime/processes";
import { pause } from "@failform/runtime/timers";

/** A command and everything that it started. */
export class ProcessTree {
  /** Start times by pid, which tell a member from a later process that was given its number. */
  private readonly known = new Map<number, number | undefined>();
  private readonly killAll = (): void => void this.send("SIGKILL");

  /** `folder` holds the command's error file and pipes, and no other's. */
  constructor(
    private readonly leader: number,
    private readonly folder: string | undefined,
  ) {
    this.known.set(leader, readProcess(leader)?.startedAt);
    // It would otherwise outlive this process.
    atExit(this.killAll);
  }

  release(): void {
    cancelAtExit(this.killAll);
  }

  /** SIGTERM, then SIGKILL for what is left. Gives up on a process that even SIGKILL cannot end. */
  async end(killAfterMs: number): Promise<void> {
    const start = performance.now();
    // A stopped process acts on SIGTERM only once it is continued.
    let alive = this.send("SIGTERM", "SIGCONT");
    for (let looks = 1; alive && performance.now() - start < killAfterMs + 2000; looks++) {
      await pause(backoffMs(looks, { firstMs: 2, longestMs: 50 }));
      alive = performance.now() - start < killAfterMs ? this.send() : this.send("SIGKILL");
    }
  }

  /** Returns whether any member was still alive. */
  send(...signals: NodeJS.Signals[]): boolean {
    const members = this.members();
    for (const signal of signals) {
      if (!kill(-this.leader, signal) && !members) kill(this.leader, signal);
      for (const { pid, group } of members ?? []) if (group !== this.leader) kill(pid, signal);
    }
    return members ? members.length > 0 : kill(-this.leader, 0) || kill(this.leader, 0);
  }

  /** On Linux, also those outside its group: by descent, or once orphaned by what they still hold of it. */
  members(): ProcessEntry[] | undefined {
    const table = liveProcesses();
    const isMember = ({ pid, parent, session, startedAt }: ProcessEntry): boolean =>
      session === this.leader ||
      this.known.get(pid) === startedAt ||
      (parent !== 0 && this.folder !== undefined && refersTo(pid, this.folder));
    const members = new Set(table?.filter(isMember));
    for (const member of members) {
      this.known.set(member.pid, member.startedAt);
      for (const entry of table ?? []) if (entry.parent === member.pid) members.add(entry);
    }
    return table && [...members];
  }
}

/** Whether a process has a file of `folder` in its environment, or as its stdout or stderr. */
function refersTo(pid: number, folder: string): boolean {
  const outputs = ["fd/1", "fd/2"].map((file) => readProc(pid, file, readlinkSync));
  return [readProc(pid, "environ"), ...outputs].some((text) => text.includes(`${folder}/`));
}

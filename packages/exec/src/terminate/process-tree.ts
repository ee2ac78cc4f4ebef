import { setTimeout } from "node:timers/promises";
import { kill, liveProcesses, type ProcessEntry, readProcess, refersTo } from "./processes.js";

const running = new Set<Family>();

function killAllOnExit(): void {
  for (const family of running) family.send("SIGKILL");
}

/** A command and everything that it started. */
export class Family {
  /** Start times by pid, which tell a member from a later process that was given its number. */
  private readonly known = new Map<number, number | undefined>();

  /** `folder` holds the command's error file and pipes, and no other's. */
  constructor(
    private readonly leader: number,
    private readonly folder: string | undefined,
  ) {
    this.known.set(leader, readProcess(leader)?.startedAt);
    // It would otherwise outlive this process.
    if (running.size === 0) process.on("exit", killAllOnExit);
    running.add(this);
  }

  release(): void {
    running.delete(this);
    if (running.size === 0) process.off("exit", killAllOnExit);
  }

  /** SIGTERM, then SIGKILL for what is left. Gives up on a process that even SIGKILL cannot end. */
  async end(killAfterMs: number): Promise<void> {
    const start = performance.now();
    // A stopped process acts on SIGTERM only once it is continued.
    let alive = this.send("SIGTERM", "SIGCONT");
    for (
      let pause = 2;
      alive && performance.now() - start < killAfterMs + 2000;
      pause = Math.min(pause * 2, 50)
    ) {
      await setTimeout(pause);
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

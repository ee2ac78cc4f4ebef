import { readdirSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  session: number;
  startedAt: number;
}

const running = new Set<Family>();

function killAllOnExit(): void {
  for (const family of running) family.send("SIGKILL");
}

/** A command and everything that it started. */
export class Family {
  /** Start times by pid, which tell a member from a later process that was given its number. */
  private readonly known = new Map<number, number>();

  /** `marker` is in the command's environment and in no other's. */
  constructor(
    private readonly leader: number,
    private readonly marker: string | undefined,
  ) {
    // Being in a group of its own, it would otherwise outlive this process.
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
      kill(-this.leader, signal);
      for (const { pid, group } of members ?? []) if (group !== this.leader) kill(pid, signal);
    }
    return members ? members.length > 0 : kill(-this.leader, 0);
  }

  /** On Linux, also those that left the group: by descent, or by the marker once orphaned. */
  private members(): ProcessEntry[] | undefined {
    const table = processTable();
    const isMember = ({ pid, parent, session, startedAt }: ProcessEntry): boolean =>
      session === this.leader ||
      this.known.get(pid) === startedAt ||
      (parent !== 0 && this.marker !== undefined && readProc(pid, "environ").includes(this.marker));
    const members = new Set(table?.filter(isMember));
    for (const member of members) {
      this.known.set(member.pid, member.startedAt);
      for (const entry of table ?? []) if (entry.parent === member.pid) members.add(entry);
    }
    return table && [...members];
  }
}

/** The live processes; zombies, which a container's init may never reap, do not count. */
function processTable(): ProcessEntry[] | undefined {
  if (process.platform !== "linux" || readProc(process.pid, "stat") === "") return undefined;
  return readdirSync("/proc").flatMap((name) => {
    const stat = /^\d+$/.test(name) ? readProc(Number(name), "stat") : "";
    const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (!state || state === "Z") return [];
    const [parent = 0, group = 0, session = 0] = fields.map(Number);
    return [{ pid: Number(name), parent, group, session, startedAt: Number(fields[18]) }];
  });
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

function kill(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import type { Exit } from "../start/plan.js";

/** What Linux's /proc says of a process. */
export interface ProcessEntry {
  pid: number;
  /** It has ended, and its parent has not collected it yet. */
  isZombie: boolean;
  parent: number;
  group: number;
  session: number;
  startedAt: number;
  /** As from `waitpid`, once it has begun to end. 0 for another user's process. */
  waitStatus: number;
}

const FIRST_REAL_TIME_SIGNAL = 32;
const LAST_SIGNAL = 64;

export function readProcess(pid: number): ProcessEntry | undefined {
  const stat = readProc(pid, "stat");
  const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (!state) return undefined;
  const [parent = 0, group = 0, session = 0] = fields.map(Number);
  const [startedAt, waitStatus] = [Number(fields[18]), Number(fields[48])];
  return { pid, isZombie: state === "Z", parent, group, session, startedAt, waitStatus };
}

/** Zombies, which a container's init may never reap, do not count. Nothing where /proc cannot be read. */
export function liveProcesses(): ProcessEntry[] | undefined {
  if (!readProcess(process.pid)) return undefined;
  return readdirSync("/proc").flatMap((name) => {
    const entry = /^\d+$/.test(name) ? readProcess(Number(name)) : undefined;
    return entry && !entry.isZombie ? [entry] : [];
  });
}

/** Whether a process has a file of `folder` in its environment, or as its stdout or stderr. */
export function refersTo(pid: number, folder: string): boolean {
  const texts = [
    readProc(pid, "environ"),
    ...["fd/1", "fd/2"].map((file) => readProc(pid, file, readlinkSync)),
  ];
  return texts.some((text) => text.includes(`${folder}/`));
}

/** A soft limit of this process. */
export function ownLimit(name: "address space" | "open files"): number {
  return Number(
    new RegExp(`^Max ${name} +(\\d+)`, "m").exec(readProc(process.pid, "limits"))?.[1] ?? Infinity,
  );
}

/** Node.js has no name for a real-time signal, and says that a process which one killed exited with 0. */
export function withRealTimeSignal(exit: Exit, waitStatus: number): Exit {
  const number = waitStatus & 0x7f;
  const isRealTime = exit.exitCode === 0 && number >= FIRST_REAL_TIME_SIGNAL && number <= LAST_SIGNAL;
  return isRealTime ? { ...exit, exitCode: null, signal: `SIG${number}` } : exit;
}

/** Returns whether there was such a process, or for a negative id such a group. */
export function kill(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

function readProc(
  pid: number,
  file: string,
  read: (path: string, encoding: "utf8") => string = readFileSync,
): string {
  try {
    return read(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

import { constants } from "node:os";
import type { Child, Exit } from "../start/plan.js";
import { Family } from "../terminate/family.js";
import { LONGEST_TIMER_MS } from "../terminate/limits.js";
import { kill, readProcess } from "../terminate/processes.js";
import { Witness } from "./witness.js";

const REQUESTS_TO_STOP: NodeJS.Signals[] = ["SIGHUP", "SIGINT", "SIGTERM"];
const OTHERS: NodeJS.Signals[] = ["SIGQUIT", "SIGABRT", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGWINCH"];
const PASSED_ON = [...REQUESTS_TO_STOP, ...OTHERS];
// timeout(1) and npm send a signal twice, and the second must not end us before we have said what the first did.
const ECHO_MS = 500;

/** Gives a command each signal that is sent to us, as it is and once. What follows is up to the command. */
export class SignalRelay {
  private readonly witness = new Witness(PASSED_ON);
  /** Each request to stop, and whether it was sent to our whole process group. */
  private readonly requests = new Map<NodeJS.Signals, boolean>();
  private queue: Promise<unknown> = this.witness.catchUp();
  private running?: { pid: number; family: Family };
  private killTimer?: NodeJS.Timeout;
  private wasKilled = false;

  constructor(private readonly killAfterMs: number | undefined) {}

  /** Starts the command. Its exit is a cancellation if a request to stop is what ended it. */
  async attend(start: () => Promise<Child>, folder: string | undefined): Promise<Child> {
    const starting = this.queue.then(start).then(async (child) => {
      const family = new Family(child.pid, folder);
      this.running = { pid: child.pid, family };
      await this.witness.catchUp(child.pid);
      return { ...child, exited: child.exited.then((exit) => this.conclude(exit, family)) };
    });
    this.queue = starting.catch(() => this.close());
    // From now, so that none is lost while the command starts.
    for (const signal of PASSED_ON) process.on(signal, this.receive);
    return starting;
  }

  private readonly receive = (signal: NodeJS.Signals): void => {
    const wasRunning = this.running !== undefined;
    this.queue = this.queue.then(async () => {
      const toGroup = await this.witness.alsoGot(signal);
      if (REQUESTS_TO_STOP.includes(signal)) this.requests.set(signal, toGroup);
      this.passOn(signal, toGroup && wasRunning);
    });
  };

  private passOn(signal: NodeJS.Signals, groupHasIt: boolean): void {
    if (!this.running) return;
    const { pid, family } = this.running;
    // Notes the descendants while they are still the command's.
    if (REQUESTS_TO_STOP.includes(signal)) family.members();
    if (!groupHasIt) kill(pid, signal);
    // If it has made a group of its own, as timeout(1) does, the signal passed it by.
    else if (readProcess(pid)?.group === pid) kill(-pid, signal);

    if (signal !== "SIGTERM" || this.killAfterMs === undefined) return;
    const killAll = (): void => {
      this.wasKilled = family.send("SIGKILL");
    };
    this.killTimer ??= setTimeout(killAll, Math.min(this.killAfterMs, LONGEST_TIMER_MS));
  }

  private async conclude(exit: Exit, family: Family): Promise<Exit> {
    this.running = undefined;
    family.release();
    // Of a signal to the group, the command's end may be the first that we hear.
    await new Promise(setImmediate);
    await this.queue;
    this.close();

    const endedBy = ([name]: [NodeJS.Signals, boolean]): boolean =>
      exit.signal === name || exit.exitCode === 128 + constants.signals[name] || this.wasKilled;
    const [signal, toGroup] = [...this.requests].find(endedBy) ?? [];
    if (!signal) return exit;
    // A script that is told to stop leaves the program that it was waiting for at work.
    const ours = readProcess(process.pid)?.group;
    const left = toGroup ? [] : (family.members() ?? []).filter(({ group }) => group === ours);
    for (const { pid } of left) kill(pid, signal);
    const reason = { name: "Interrupted", message: `received ${signal}`, details: { signal, toGroup } };
    return { ...exit, stop: { kind: "cancel", reason } };
  }

  private close(): void {
    this.witness.dismiss();
    clearTimeout(this.killTimer);
    const stopListening = (): void => {
      for (const signal of PASSED_ON) process.off(signal, this.receive);
    };
    setTimeout(stopListening, ECHO_MS).unref();
  }
}

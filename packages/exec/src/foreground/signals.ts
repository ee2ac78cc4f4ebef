import { constants } from "node:os";
import type { Child, Exit } from "../start/plan.js";
import { Family } from "../terminate/family.js";
import { LONGEST_TIMER_MS } from "../terminate/limits.js";
import { kill, readProcess } from "../terminate/processes.js";
import type { Inheritance } from "./shell.js";
import { Witness } from "./witness.js";

const REQUESTS_TO_STOP: NodeJS.Signals[] = ["SIGHUP", "SIGINT", "SIGTERM"];
const OTHERS: NodeJS.Signals[] = ["SIGQUIT", "SIGABRT", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGWINCH"];
const PASSED_ON = [...REQUESTS_TO_STOP, ...OTHERS];
// timeout(1) and npm send a signal twice, and the second must not end us before we have said what the first did.
const ECHO_MS = 500;

interface Running {
  pid: number;
  family: Family;
}

/** Gives a command each signal that is sent to us, as it is and once. What follows is up to the command. */
export class SignalRelay {
  private readonly late = new AbortController();
  /** Aborts at a request to stop that comes when the command has ended, and only its output is left. */
  readonly lateRequest: AbortSignal = this.late.signal;
  /** The last of each signal: when it came, and whether to our whole process group. */
  private readonly received = new Map<NodeJS.Signals, { at: number; toGroup: boolean }>();
  private openQueue?: (starting: Promise<unknown>) => void;
  private queue = new Promise<unknown>((resolve) => {
    this.openQueue = resolve;
  });
  private witness?: Witness;
  private running?: Running;
  private killTimer?: NodeJS.Timeout;
  private wasKilled = false;

  constructor(
    private readonly killAfterMs: number | undefined,
    private readonly inheritance: Inheritance,
  ) {
    // From now, so that none is lost while the command starts.
    for (const signal of PASSED_ON) process.on(signal, this.receive);
  }

  /** Starts the command. Its exit is a cancellation if a request to stop is what ended it. */
  async attend(start: () => Promise<Child>, folder: string | undefined): Promise<Child> {
    const witness = new Witness(PASSED_ON, folder, this.inheritance.descriptors);
    this.witness = witness;
    const starting = witness.catchUp().then(async () => {
      const child = await start();
      const family = new Family(child.pid, folder);
      this.running = { pid: child.pid, family };
      await witness.catchUp(child.pid);
      return { ...child, exited: child.exited.then((exit) => this.conclude(exit, family)) };
    });
    this.openQueue?.(starting.catch(() => witness.dismiss()));
    return starting;
  }

  close(): void {
    const stopListening = (): void => {
      for (const signal of PASSED_ON) process.off(signal, this.receive);
    };
    setTimeout(stopListening, ECHO_MS).unref();
  }

  private readonly receive = (signal: NodeJS.Signals): void => {
    const wasRunning = this.running !== undefined;
    const at = performance.now();
    this.queue = this.queue.then(async () => {
      const toGroup = (await this.witness?.alsoGot(signal)) ?? false;
      const isEcho = at - (this.received.get(signal)?.at ?? -Infinity) < ECHO_MS;
      this.received.set(signal, { at, toGroup });
      // Only a command that is running can have chosen to hear what it was started ignoring.
      if (!wasRunning && this.inheritance.ignoredSignals?.includes(constants.signals[signal])) return;
      if (this.running) this.passOn(signal, toGroup && wasRunning, this.running);
      else if (!wasRunning && !isEcho && REQUESTS_TO_STOP.includes(signal))
        this.late.abort(interrupted(signal, toGroup));
    });
  };

  private passOn(signal: NodeJS.Signals, groupHasIt: boolean, { pid, family }: Running): void {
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
    this.witness?.dismiss();
    clearTimeout(this.killTimer);

    const endedBy = (name: NodeJS.Signals): boolean =>
      this.wasKilled
        ? name === "SIGTERM"
        : exit.signal === name || exit.exitCode === 128 + constants.signals[name];
    const ending = [...this.received].find(([name]) => endedBy(name));
    if (!ending) return exit;
    const [signal, { toGroup }] = ending;
    // One that handled the signal has last words, and would have waited for their reader.
    const isBySender = exit.signal !== null;
    if (!REQUESTS_TO_STOP.includes(signal)) return { ...exit, isBySender };
    // A script that is told to stop leaves the program that it was waiting for at work.
    const ours = readProcess(process.pid)?.group;
    const left = toGroup ? [] : (family.members() ?? []).filter(({ group }) => group === ours);
    for (const { pid } of left) kill(pid, signal);
    return { ...exit, isBySender, stop: { kind: "cancel", reason: interrupted(signal, toGroup) } };
  }
}

function interrupted(signal: NodeJS.Signals, toGroup: boolean): object {
  return { name: "Interrupted", message: `received ${signal}`, details: { signal, toGroup } };
}

import { constants } from "node:os";
import { dirname } from "node:path";
import type { Child, Exit, Plan } from "../start/plan.js";
import { Family } from "../terminate/family.js";
import { LONGEST_TIMER_MS } from "../terminate/limits.js";
import { kill, readProcess } from "../terminate/processes.js";
import { Witness } from "./witness.js";

const REQUESTS_TO_STOP: NodeJS.Signals[] = ["SIGHUP", "SIGINT", "SIGTERM"];
const PASSED_ON: NodeJS.Signals[] = [
  ...REQUESTS_TO_STOP,
  "SIGQUIT",
  "SIGABRT",
  "SIGUSR1",
  "SIGUSR2",
  "SIGALRM",
  "SIGWINCH",
];

// timeout(1) and npm send a signal twice, and the second must not end us before we have said what the first did.
const ECHO_MS = 500;

/** Gives the command each signal that is sent to us, as it is and once. What follows is up to the command. */
export class SignalRelay {
  /** Each request to stop, and whether it was sent to our whole process group. */
  private readonly requests = new Map<NodeJS.Signals, boolean>();
  private begin = (_: Target): void => {};
  private queue = new Promise<Target>((resolve) => {
    this.begin = resolve;
  });
  private killTimer?: NodeJS.Timeout;
  private wasKilled = false;
  private hasExited = false;

  /** Listens from now, so that no signal is lost while the command starts. */
  constructor(private readonly killAfterMs: number | undefined) {
    for (const signal of PASSED_ON) process.on(signal, this.receive);
  }

  /** Resolves to the command's exit, as a cancellation if a request to stop is what ended it. */
  async attend({ pid, exited }: Child, { env }: Plan): Promise<Exit> {
    const family = new Family(pid, env.FAILFORM_ERROR_FILE && dirname(env.FAILFORM_ERROR_FILE));
    this.begin({ pid, family, witness: new Witness(pid, PASSED_ON) });
    const exit = await exited;
    this.hasExited = true;
    // Of a signal to the group, the command's end may be the first that we hear.
    await new Promise(setImmediate);
    setTimeout(() => this.close(), ECHO_MS).unref();
    (await this.queue).witness.dismiss();
    clearTimeout(this.killTimer);
    family.release();

    const endedBy = ([name]: [NodeJS.Signals, boolean]): boolean =>
      exit.signal === name || exit.exitCode === 128 + constants.signals[name] || this.wasKilled;
    const [signal, toGroup] = [...this.requests].find(endedBy) ?? [];
    if (!signal) return exit;
    // A script that is told to stop leaves the program that it was waiting for at work.
    const ours = readProcess(process.pid)?.group;
    if (!toGroup)
      for (const member of family.members() ?? []) if (member.group === ours) kill(member.pid, signal);
    const reason = { name: "Interrupted", message: `received ${signal}`, details: { signal, toGroup } };
    return { ...exit, stop: { kind: "cancel", reason } };
  }

  close(): void {
    for (const signal of PASSED_ON) process.off(signal, this.receive);
  }

  private readonly receive = (signal: NodeJS.Signals): void => {
    this.queue = this.queue.then((target) => this.passOn(signal, target));
  };

  private async passOn(signal: NodeJS.Signals, { pid, family, witness }: Target): Promise<Target> {
    const toGroup = !(await witness.isUntouched());
    if (REQUESTS_TO_STOP.includes(signal)) this.requests.set(signal, toGroup);
    if (this.hasExited) return { pid, family, witness };
    // Notes the descendants while they are still the command's.
    if (REQUESTS_TO_STOP.includes(signal)) family.members();
    if (!toGroup) kill(pid, signal);
    // If it has made a group of its own, as timeout(1) does, the signal passed it by.
    else if (readProcess(pid)?.group === pid) kill(-pid, signal);
    if (signal === "SIGTERM" && this.killAfterMs !== undefined) {
      this.killTimer ??= setTimeout(
        () => {
          this.wasKilled = family.send("SIGKILL");
        },
        Math.min(this.killAfterMs, LONGEST_TIMER_MS),
      );
    }
    return { pid, family, witness: toGroup ? new Witness(pid, PASSED_ON) : witness };
  }
}

interface Target {
  pid: number;
  family: Family;
  witness: Witness;
}

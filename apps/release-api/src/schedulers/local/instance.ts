import { setTimeout } from "node:timers/promises";
import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { backoffMs } from "@failform/runtime/backoff";
import { processExists } from "@failform/runtime/processes";
import { after, pause } from "@failform/runtime/timers";
import { withResolvers } from "@failform/runtime/with-resolvers";
import { processFailure } from "../../failures/from-scheduler.js";
import type { Process, Workload } from "../../model/workload.js";
import { randomSuffix } from "../naming.js";
import type { Pod, SchedulerOptions } from "../scheduler.js";
import { launch } from "./launch.js";
import type { RecentOutput } from "./recent-output.js";
import type { Watchdog } from "./watchdog.js";

export interface InstanceContext extends SchedulerOptions {
  watchdog: Watchdog;
  recentOutput: RecentOutput;
}

/** One of the processes that a workload asks for. */
export interface Slot {
  workload: Workload;
  process: Process;
  command: string;
  index: number;
}

const BACKOFF = { firstMs: 1000, longestMs: 60_000 };

/** A running process. Once it is kept, it is started again whenever it ends. */
export class Instance {
  readonly pod: Pod;
  private readonly stopping = new AbortController();
  private readonly ended: Promise<void>;
  private readonly firstEnding: Promise<Envelope>;
  private readonly firstPid = withResolvers<number>();
  private isKept = false;

  constructor(
    readonly slot: Slot,
    port: number,
    private readonly context: InstanceContext,
  ) {
    const { app, version } = slot.workload;
    const { type } = slot.process;
    const name = `${app.id}-${type}-v${version}-${randomSuffix()}`;
    this.pod = { name, type, version, started: new Date().toISOString(), state: "starting", port };
    this.firstEnding = this.runOnce(this.firstPid.resolve);
    this.ended = this.supervise();
  }

  /** Rejects with the reason if it ends within the settling time. */
  async settled(signal: AbortSignal): Promise<void> {
    const outlives = async (): Promise<Envelope | null> => {
      const pid = await this.firstPid.promise;
      await setTimeout(this.context.settleMs, null, { signal });
      // Its ending is known only once what it left behind has gone too, which can take longer.
      return processExists(pid) ? null : this.firstEnding;
    };
    const ending = await Promise.race([this.firstEnding, outlives()]);
    if (ending) throw ending;
    this.pod.state = "up";
  }

  keep(): void {
    this.isKept = true;
  }

  stop(): Promise<void> {
    this.pod.state = "terminating";
    this.stopping.abort();
    return this.ended;
  }

  private async supervise(): Promise<void> {
    const { signal } = this.stopping;
    const { settleMs, warn } = this.context;
    let crashes = 0;
    for (let run = this.firstEnding; ; run = this.runOnce()) {
      const ending = await run;
      if (signal.aborted) return;
      if (Date.now() - Date.parse(this.pod.started) > BACKOFF.longestMs) crashes = 0;
      crashes++;
      // A crash loop is reported once, and a crash at the start by whoever waits for it.
      if (this.isKept && this.pod.state === "up" && crashes === 1) {
        const { app, version } = this.slot.workload;
        warn(ending, `${app.id}/v${version}`);
      }
      this.pod.state = "CrashLoopBackOff";
      do await pause(backoffMs(crashes, BACKOFF), signal);
      while (!this.isKept && !signal.aborted);
      if (signal.aborted) return;
      const started = new Date().toISOString();
      Object.assign(this.pod, { state: "starting", started });
      after(settleMs, () => {
        if (this.pod.started === started && this.pod.state === "starting") this.pod.state = "up";
      });
    }
  }

  private async runOnce(onSpawn?: (pid: number) => void): Promise<Envelope> {
    const { workload, process, command } = this.slot;
    const { secrets } = workload;
    const { recentOutput, watchdog } = this.context;
    const source = `${workload.app.id}[${this.pod.name}]`;
    const log = recentOutput.open(source);
    const label = `process ${process.type}`;
    const result = await launch(command, watchdog, {
      env: { ...workload.env, PORT: String(this.pod.port) },
      signal: this.stopping.signal,
      killAfterMs: process.graceSeconds * 1000,
      onOutput: log.write,
      onSpawn,
      phase: "run",
      label,
      secrets,
    });
    log.end();
    const ending = toEnvelope(processFailure(label, command, result), { secrets, stack: false });
    recentOutput.add(source, this.stopping.signal.aborted ? `${label} was stopped` : ending.message);
    return ending;
  }
}

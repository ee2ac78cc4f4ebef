import { setTimeout } from "node:timers/promises";
import { type Envelope, Failure, toEnvelope } from "@failform/error-envelope";
import type { Process, Workload } from "../../model/workload.js";
import { randomSuffix } from "../naming.js";
import type { Pod, SchedulerOptions } from "../scheduler.js";
import { launch } from "./launch.js";
import type { Logbook } from "./logbook.js";
import type { Watchdog } from "./watchdog.js";

export interface Surroundings extends SchedulerOptions {
  watchdog: Watchdog;
  logbook: Logbook;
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
  private readonly firstPid: Promise<number>;
  private isKept = false;

  constructor(
    readonly slot: Slot,
    port: number,
    private readonly surroundings: Surroundings,
  ) {
    const { workload, process } = slot;
    const { app, version } = workload;
    const name = `${app.id}-${process.type}-v${version}-${randomSuffix()}`;
    this.pod = {
      name,
      type: process.type,
      version,
      started: new Date().toISOString(),
      state: "starting",
      port,
    };
    let onSpawn: ((pid: number) => void) | undefined;
    this.firstPid = new Promise((resolve) => {
      onSpawn = resolve;
    });
    this.firstEnding = this.live(onSpawn);
    this.ended = this.supervise();
  }

  /** Rejects with the reason if it ends within the settling time. */
  async settled(signal: AbortSignal): Promise<void> {
    const outlives = async (): Promise<Envelope | null> => {
      const pid = await this.firstPid;
      await setTimeout(this.surroundings.settleMs, null, { signal });
      // Its ending is known only once what it left behind has gone too, which can take longer.
      return exists(pid) ? null : this.firstEnding;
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
    const { settleMs, warn } = this.surroundings;
    let pauseMs = BACKOFF.firstMs;
    for (let life = this.firstEnding; ; life = this.live()) {
      const ending = await life;
      if (signal.aborted) return;
      if (Date.now() - Date.parse(this.pod.started) > BACKOFF.longestMs) pauseMs = BACKOFF.firstMs;
      // A crash loop is reported once, and a crash at the start by whoever waits for it.
      if (this.isKept && this.pod.state === "up" && pauseMs === BACKOFF.firstMs) {
        const { app, version } = this.slot.workload;
        warn(ending, `${app.id}/v${version}`);
      }
      this.pod.state = "CrashLoopBackOff";
      do await setTimeout(pauseMs, null, { signal }).catch(() => {});
      while (!this.isKept && !signal.aborted);
      if (signal.aborted) return;
      pauseMs = Math.min(pauseMs * 2, BACKOFF.longestMs);
      const started = new Date().toISOString();
      Object.assign(this.pod, { state: "starting", started });
      void setTimeout(settleMs).then(() => {
        if (this.pod.started === started && this.pod.state === "starting") this.pod.state = "up";
      });
    }
  }

  private async live(onSpawn?: (pid: number) => void): Promise<Envelope> {
    const { workload, process, command } = this.slot;
    const { secrets } = workload;
    const { logbook, watchdog } = this.surroundings;
    const source = `${workload.app.id}[${this.pod.name}]`;
    const log = logbook.open(source);
    const label = `process ${process.type}`;
    const { error, output } = await launch(command, watchdog, {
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
    const exited = new Failure("ProcessExited", `${label} exited with code 0, but it must keep running`, {
      phase: "run",
      fault: "user",
      hint: "keep it in the foreground; for a command that ends, use `deis run`",
      details: { command, exitCode: 0 },
      excerpt: output.trimEnd().split("\n").slice(-10).join("\n"),
    });
    const ending = toEnvelope(error ?? exited, { secrets, stack: false });
    logbook.add(source, this.stopping.signal.aborted ? `${label} was stopped` : ending.message);
    return ending;
  }
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    // It may have become another user.
    return toEnvelope(error).code === "EPERM";
  }
}

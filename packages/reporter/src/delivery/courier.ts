import type { Envelope } from "@failform/error-envelope";
import type { Destination, Outcome } from "../destinations/destination.js";
import type { Queue } from "../spool/queue.js";
import { backoffMs, planBatches } from "./plan.js";
import { Sender } from "./sender.js";
import { reasonOf } from "./warnings.js";

/** Counts of reports, one for each destination that a report was meant for. */
export interface Tally {
  delivered: number;
  /** Still in the spool, those that were refused and set aside included. */
  pending: number;
  /** Discarded by a collector, damaged, or without room in the spool. */
  dropped: number;
}

export interface Closed extends Tally {
  url: string;
  /** Those that were refused for the first time. Here they are not among the pending. */
  setAside: number;
  refusal: Envelope | null;
  /** Those of the dropped that were only in memory. */
  lost: number;
  error: Envelope | null;
}

type Setback = Exclude<Outcome, { kind: "delivered" }>;

// Picks up what other processes leave behind.
const IDLE_MS = 30_000;
const LOCKED_MS = 50;
const MAX_WAIT_MS = 3_600_000;
const MAX_TIMER_MS = 2 ** 31 - 1;
// A blip is not worth a warning.
const FAILURES_BEFORE_WARNING = 4;

const BUSY: Envelope = {
  name: "SpoolBusy",
  message: "another process is delivering there",
  cause: null,
  phase: null,
};
const NO_TIME: Envelope = { name: "DeliveryTimeout", message: "time ran out", cause: null, phase: null };

/** Decides when to deliver to one destination. Each has its own, so a dead one holds up no other. */
export class Courier {
  private readonly sender: Sender;
  private readonly stop = new AbortController();
  /** How often the destination choked on a batch that held each report. */
  private readonly strikes = new Map<string, number>();
  private running?: Promise<void>;
  private failures = 0;
  private setback?: Setback;
  /** Before this, the destination has asked to be left alone. */
  private notBefore = 0;
  private accepted = 0;
  private isLockedOut = false;
  private closing?: { due: Set<string>; endsAt: number; retries: boolean; progressed: () => void };
  private sleeper?: { wake: () => void; forNews: boolean };

  constructor(
    private readonly destination: Destination,
    private readonly queue: Queue,
    private readonly warn: (message: string) => void,
  ) {
    this.sender = new Sender(destination, queue, warn);
    queue.onEviction = (count): void =>
      this.sender.drop(count, "the spool is full, and what was refused before gives way to new reports");
  }

  /** Delivers in the background, from now on. */
  start(): void {
    this.running ??= this.run();
  }

  /** Resolves to whether the report is on disk. */
  async accept(json: string): Promise<boolean> {
    const placement = await this.queue.add(json);
    if (placement === "full") this.sender.drop(1, "the spool is full");
    this.accepted++;
    if (this.sleeper?.forNews) this.sleeper.wake();
    return placement === "disk";
  }

  /** As `close`, but each delivery starts the timeout afresh, and what was set aside gets one more try. */
  async flush(timeoutMs: number): Promise<Closed> {
    await this.queue.recallRefused();
    return this.close(timeoutMs, { patient: true });
  }

  /** Delivers what is waiting now, then stops. */
  async close(timeoutMs: number, { patient = false } = {}): Promise<Closed> {
    await this.queue.settled();
    const due = new Set(await this.queue.list());
    const deadline = setTimeout(() => this.halt(), Math.min(timeoutMs, MAX_TIMER_MS));
    const closing = {
      due,
      endsAt: performance.now() + timeoutMs,
      // A run that had no failure of its own gives the leftovers of others one try.
      retries: patient || this.accepted > 0,
      progressed: (): void => {
        if (!patient) return;
        closing.endsAt = performance.now() + timeoutMs;
        deadline.refresh();
      },
    };
    this.closing = closing;
    if (due.size === 0) this.halt();
    else this.sleeper?.wake();
    this.start();
    await this.running;
    clearTimeout(deadline);
    await this.queue.close();

    const left = await this.waiting();
    const lost = left.filter((name) => this.queue.isInMemory(name)).length;
    const { delivered, dropped, refusal } = this.sender;
    // Some may have given way to newer ones since, or been flushed.
    const setAside = Math.min(this.sender.setAside, await this.queue.countSetAside());
    const error = left.length > 0 ? (this.setback?.error ?? (this.isLockedOut ? BUSY : NO_TIME)) : null;
    return {
      url: this.destination.url,
      delivered,
      pending: left.length - lost,
      dropped: dropped + lost,
      lost,
      setAside,
      refusal,
      error,
    };
  }

  private async run(): Promise<void> {
    while (!this.stop.signal.aborted) {
      const { accepted, closing } = this;
      const embargoMs = this.notBefore - performance.now();
      const pause = embargoMs > 0 ? { ms: embargoMs, forNews: false } : await this.deliverWaiting();
      if (closing && (await this.isOver(closing))) return;
      const hasNews = this.closing !== closing || (pause.forNews && this.accepted !== accepted);
      if (!hasNews) await this.sleep(pause.ms, pause.forNews);
    }
  }

  /** Goes through the queue until something fails, and says how long to pause and whether news ends that. */
  private async deliverWaiting(): Promise<{ ms: number; forNews: boolean }> {
    const waiting = await this.waiting();
    if (waiting.length === 0) this.strikes.clear();
    const batches = planBatches(waiting, this.strikes, () => this.destination.batchSize());
    const singles: string[][] = [];
    while (!this.stop.signal.aborted) {
      const names = singles.shift() ?? batches.next().value;
      if (!names) break;
      const outcome = await this.queue.exclusively(() => this.sender.send(names, this.stop.signal));
      this.isLockedOut = !outcome;
      if (!outcome) return { ms: LOCKED_MS, forNews: false };
      if (outcome.waitMs) this.notBefore = performance.now() + Math.min(outcome.waitMs, MAX_WAIT_MS);
      if (outcome.kind === "refused") singles.push(...names.map((name) => [name]));
      else if (outcome.kind === "delivered") this.noteDelivery(names);
      else {
        // A report that fails again on its own says nothing of how a new one would fare.
        const forNews = outcome.kind === "choked" && names.every((name) => this.strikes.has(name));
        this.noteSetback(outcome, names);
        return { ms: backoffMs(this.closing ? Math.min(this.failures, 3) : this.failures), forNews };
      }
      if (outcome.waitMs) return { ms: 0, forNews: false };
    }
    return { ms: IDLE_MS, forNews: true };
  }

  private noteDelivery(names: string[]): void {
    for (const name of names) this.strikes.delete(name);
    if (this.failures >= FAILURES_BEFORE_WARNING && !this.closing) {
      this.warn(`delivering to ${this.destination.url} again`);
    }
    this.failures = 0;
    this.setback = undefined;
    this.closing?.progressed();
  }

  private noteSetback(setback: Setback, names: string[]): void {
    // A request that the deadline cut short must not hide the last real reason.
    if (!this.stop.signal.aborted || !this.setback) this.setback = setback;
    if (setback.kind === "choked") {
      for (const name of names) this.strikes.set(name, (this.strikes.get(name) ?? 0) + 1);
    }
    if (++this.failures === FAILURES_BEFORE_WARNING && !this.closing) {
      this.warn(
        `cannot deliver to ${this.destination.url}, and will keep trying: ${reasonOf(setback.error)}`,
      );
    }
  }

  private async isOver({ retries, endsAt }: { retries: boolean; endsAt: number }): Promise<boolean> {
    if (this.setback && (!retries || this.setback.kind === "misconfigured")) return true;
    return this.notBefore > endsAt || (await this.waiting()).length === 0;
  }

  private async waiting(): Promise<string[]> {
    const names = await this.queue.list();
    return names.filter((name) => this.closing?.due.has(name) ?? true);
  }

  /** The timer keeps no process alive: what is left then is safe in the spool. */
  private sleep(ms: number, forNews: boolean): Promise<void> {
    if (this.stop.signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.sleeper = undefined;
        resolve();
      };
      const timer = setTimeout(wake, ms).unref();
      this.sleeper = { wake, forNews };
    });
  }

  private halt(): void {
    this.stop.abort();
    this.sleeper?.wake();
  }
}

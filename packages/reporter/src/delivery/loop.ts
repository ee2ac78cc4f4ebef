import type { Envelope } from "@failform/error-envelope";
import { backoffMs } from "@failform/runtime/backoff";
import type { Destination, Outcome } from "../destinations/destination.js";
import { failures } from "../failures/table.js";
import type { QueueItem } from "../queue/item.js";
import type { Queue } from "../queue/queue.js";
import { countOf } from "../report.js";
import { whileLocked } from "../spool/lock.js";
import { Closing } from "./closing.js";
import { DeliveryCounter, type DeliveryCounts, type Leftovers } from "./counter.js";
import { BACKOFF, planGroups } from "./plan.js";
import { Sender } from "./sender.js";
import { reasonOf } from "./warnings.js";

interface Pause {
  ms: number;
  /** Whether a new report ends it. */
  forNews: boolean;
}

type Failed = Exclude<Outcome, { kind: "delivered" }>;

// Picks up what other processes leave behind.
const IDLE_MS = 30_000;
const LOCKED_MS = 50;
const MAX_WAIT_MS = 3_600_000;
// A long queue is listed anew this often, so that a new cause need not wait for its end.
const PASS_MS = 1000;
// A blip is not worth a warning.
const FAILURES_BEFORE_WARNING = 4;

const NO_PAUSE: Pause = { ms: 0, forNews: true };
const BUSY = failures.envelope("SpoolBusy", "another process is delivering there");
const NO_TIME = failures.envelope("DeliveryTimeout", "time ran out");

/** Decides when to deliver to one destination. Each has its own, so a dead one holds up no other. */
export class DeliveryLoop {
  readonly counter: DeliveryCounter;
  private readonly sender: Sender;
  private readonly stop = new AbortController();
  /** How often the destination failed on a batch that held reports of each item. */
  private readonly failedTries = new Map<string, number>();
  /** How many reports are still to go alone, since their batch was refused. */
  private singles = 0;
  private running?: Promise<void>;
  private failuresInARow = 0;
  private lastFailed?: Failed;
  /** Before this, the destination has asked to be left alone. */
  private notBefore = 0;
  private hasNews = false;
  private isLockedOut = false;
  private closing?: Closing;
  private sleeper?: { wake: () => void; forNews: boolean };

  constructor(
    private readonly destination: Destination,
    readonly queue: Queue,
    private readonly warn: (message: string) => void,
  ) {
    this.counter = new DeliveryCounter(destination.url, warn);
    this.sender = new Sender(destination, this.counter, warn);
    queue.onDrop = (count, why): void => this.counter.noteDropped(count, why);
    queue.onNews = (): void => {
      this.hasNews = true;
      if (this.sleeper?.forNews) this.sleeper.wake();
    };
  }

  /** Delivers in the background, from now on. */
  start(): void {
    this.running ??= this.run();
  }

  /** As `close`, but each delivery starts the timeout afresh, and what was set aside gets one more try. */
  async flush(timeoutMs: number): Promise<Envelope | null> {
    const { error } = await this.finish(new Closing(timeoutMs, () => this.halt(), true));
    return error;
  }

  /** Delivers what is waiting once `stored` resolves, then stops and says what is left. */
  async close(timeoutMs: number, stored: Promise<void>): Promise<DeliveryCounts> {
    const closing = new Closing(timeoutMs, () => this.halt(), false);
    const finished = stored.then(() => this.finish(closing)).then((left) => this.counter.close(left));
    const counts = await closing.unlessOverdue(finished);
    if (counts) return counts;
    this.warn(`stopped waiting for a slow disk; reports to ${this.destination.url} are still being stored`);
    const { delivered, dropped } = this.counter;
    return { delivered, dropped, pending: Math.max(this.queue.accepted - delivered - dropped, 0) };
  }

  /** For a process that is exiting: stores what can be, and says what is lost. */
  abandon(): void {
    const lost = this.queue.closeSync();
    this.counter.close({ undelivered: 0, refused: 0, lost, error: this.lastFailed?.error ?? null });
  }

  private async finish(closing: Closing): Promise<Leftovers> {
    this.closing = closing;
    this.sleeper?.wake();
    this.start();
    await this.running;
    closing.end();
    const left = await this.queue.list();
    const due = closing.dueAmong(left);
    const waiting = countOf(due.filter(({ isRefused }) => !isRefused));
    const refused = countOf(left.filter(({ isRefused }) => isRefused));
    const error = due.length > 0 ? (this.lastFailed?.error ?? (this.isLockedOut ? BUSY : NO_TIME)) : null;
    const lost = await this.queue.close();
    return { undelivered: Math.max(waiting - lost, 0), refused, lost, error };
  }

  private async run(): Promise<void> {
    while (!this.stop.signal.aborted) {
      const { closing } = this;
      this.hasNews = false;
      const heldMs = this.notBefore - performance.now();
      const pause = heldMs > 0 ? { ms: heldMs, forNews: false } : await this.deliverWaiting();
      if (closing && (await this.isOver(closing))) return;
      if (!this.closing && this.lastFailed) await this.queue.spill();
      if (this.closing === closing && !(pause.forNews && this.hasNews)) await this.sleep(pause);
    }
  }

  /** Goes through the queue until something fails or the listing is out of date. */
  private async deliverWaiting(): Promise<Pause> {
    const { closing } = this;
    const waiting = await this.waiting();
    if (waiting.length === 0) {
      this.failedTries.clear();
      return { ms: IDLE_MS, forNews: true };
    }
    const count = countOf(waiting);
    const staleAt = closing ? Infinity : performance.now() + PASS_MS;
    for (const group of planGroups(waiting, this.failedTries)) {
      while (group[0]) {
        if (this.stop.signal.aborted || this.closing !== closing) return NO_PAUSE;
        const pause = await this.deliverBatch(group, count);
        for (; group[0]?.isDone; group.shift()) this.noteDone(group[0]);
        if (pause || performance.now() > staleAt) return pause ?? NO_PAUSE;
      }
    }
    // Another process may have left part of a file, under a new name.
    return { ms: LOCKED_MS, forNews: true };
  }

  /** Resolves to nothing if the next batch may follow at once. */
  private async deliverBatch(group: QueueItem[], waiting: number): Promise<Pause | undefined> {
    const isAlone = this.singles > 0 || this.failedTries.has(group[0]?.key ?? "");
    const size = isAlone ? 1 : this.destination.batchSize(waiting);
    const sent = await whileLocked(this.queue.disk.folder, () =>
      this.sender.send(group, size, this.stop.signal),
    );
    this.isLockedOut = !sent;
    if (!sent) return { ms: LOCKED_MS, forNews: false };
    const { outcome, keys } = sent;
    if (outcome.waitMs) this.notBefore = performance.now() + Math.min(outcome.waitMs, MAX_WAIT_MS);
    this.singles = outcome.kind === "refused" ? sent.size : Math.max(this.singles - 1, 0);
    if (outcome.kind === "delivered") this.noteDelivery();
    else if (outcome.kind !== "refused") {
      // A report that fails again on its own says nothing of how a new one would fare.
      const forNews = outcome.kind === "errored" && keys.every((key) => this.failedTries.has(key));
      this.noteFailure(outcome, keys);
      const tries = Math.min(this.failuresInARow, this.closing ? 3 : Infinity);
      return { ms: backoffMs(tries, BACKOFF), forNews };
    }
    return outcome.waitMs ? NO_PAUSE : undefined;
  }

  private noteDone(item: QueueItem): void {
    this.failedTries.delete(item.key);
    this.closing?.noteTried(item);
  }

  private noteDelivery(): void {
    if (this.failuresInARow >= FAILURES_BEFORE_WARNING && !this.closing)
      this.warn(`delivering to ${this.destination.url} again`);
    this.failuresInARow = 0;
    this.lastFailed = undefined;
    this.closing?.noteProgress();
  }

  private noteFailure(outcome: Failed, keys: string[]): void {
    // A request that the deadline cut short must not hide the last real reason.
    if (!this.stop.signal.aborted || !this.lastFailed) this.lastFailed = outcome;
    if (outcome.kind === "errored")
      for (const key of keys) this.failedTries.set(key, (this.failedTries.get(key) ?? 0) + 1);
    if (++this.failuresInARow === FAILURES_BEFORE_WARNING && !this.closing) {
      this.warn(
        `cannot deliver to ${this.destination.url}, and will keep trying: ${reasonOf(outcome.error)}`,
      );
    }
  }

  private async isOver({ isFlush, endsAt }: Closing): Promise<boolean> {
    // A run that had no failure of its own gives the leftovers of others one try.
    const retries = isFlush || this.queue.accepted > 0;
    if (this.lastFailed && (!retries || this.lastFailed.kind === "misconfigured")) return true;
    return this.notBefore > endsAt || (await this.waiting()).length === 0;
  }

  private async waiting(): Promise<QueueItem[]> {
    const items = await this.queue.list();
    return this.closing?.dueAmong(items) ?? items.filter(({ isRefused }) => !isRefused);
  }

  /** The timer keeps no process alive: what is left then is safe in the spool. */
  private sleep({ ms, forNews }: Pause): Promise<void> {
    if (ms === 0 || this.stop.signal.aborted) return Promise.resolve();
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

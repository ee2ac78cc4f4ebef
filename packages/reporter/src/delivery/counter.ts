import type { Envelope } from "@failform/error-envelope";
import { counted } from "@failform/runtime/words";
import { reasonOf } from "./warnings.js";

/** Counts of failures, folded or not, one for each destination that a failure was meant for. */
export interface DeliveryCounts {
  /** Taken by their destination. */
  delivered: number;
  /** Still in the spool, those that were refused and set aside included. */
  pending: number;
  /** Discarded by a collector, damaged, or without room in the spool. */
  dropped: number;
}

/** What a destination is left with at the end. */
export interface Leftovers {
  undelivered: number;
  /** All that the spool has of them, whoever set them aside. */
  refused: number;
  /** Those that were only in memory. */
  lost: number;
  error: Envelope | null;
}

const QUIET_MS = 10_000;

/** Counts what becomes of one destination's reports, and says what goes wrong. */
export class DeliveryCounter {
  delivered = 0;
  dropped = 0;
  /** The last reason given for refusing a report. */
  refusal: Envelope | null = null;
  /** Those that were refused for the first time. */
  private setAside = 0;
  /** How many need no warning at the end: the first has its own warning. */
  private droppedAsSaid = 1;
  private readonly warnedAt = { drop: -Infinity, refusal: -Infinity };

  constructor(
    private readonly url: string,
    private readonly warn: (message: string) => void,
  ) {}

  noteDropped(count: number, why: string): void {
    this.dropped += count;
    if (!this.mayWarn("drop")) return;
    const total = this.dropped > count ? ` (${this.dropped} so far)` : "";
    this.warn(`dropped ${counted(count, "report")} for ${this.url}${total}: ${why}`);
  }

  noteSetAside(count: number, why: string): void {
    this.setAside += count;
    if (!this.mayWarn("refusal")) return;
    const total = this.setAside > count ? ` (${this.setAside} so far)` : "";
    this.warn(
      `${this.url} refused ${counted(count, "report")}${total}, set aside for \`failform flush\`: ${why}`,
    );
  }

  /** Warns of what is left, and gives the totals. */
  close({ undelivered, refused, lost, error }: Leftovers): DeliveryCounts {
    const { url, warn } = this;
    const why = error ? ` (${reasonOf(error)})` : "";
    // Some may have given way to newer ones since, or been flushed.
    const setAside = Math.min(this.setAside, refused);
    if (undelivered > 0) {
      warn(
        `${counted(undelivered, "report")} undelivered to ${url}${why}; kept for the next run or \`failform flush\``,
      );
    }
    if (setAside > 1)
      warn(`${url} refused ${counted(setAside, "report")} in all, set aside for \`failform flush\``);
    if (lost > 0)
      warn(
        `${counted(lost, "report")} undelivered to ${url}${why}; lost, as the spool is full or unwritable`,
      );
    if (this.dropped > this.droppedAsSaid)
      warn(`dropped ${counted(this.dropped + lost, "report")} for ${url} in all`);
    this.dropped += lost;
    this.droppedAsSaid = this.dropped;
    return { delivered: this.delivered, pending: undelivered + setAside, dropped: this.dropped };
  }

  /** In a flood, a warning now and then gives the running total. */
  private mayWarn(kind: "drop" | "refusal"): boolean {
    if (performance.now() - this.warnedAt[kind] < QUIET_MS) return false;
    this.warnedAt[kind] = performance.now();
    return true;
  }
}

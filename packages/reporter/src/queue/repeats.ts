import { type Entry, RANK } from "../entry.js";

const REPEATS_A_SECOND = 2500;
const BURST = 1000;
// A cause that comes back after a while is news again.
const REMEMBER_MS = 600_000;
const MAX_CAUSES = 20_000;

/** Tells a repeat from the first of its cause, and a storm from a rate that can be delivered one by one. */
export class Repeats {
  private readonly causes = new Set<string>();
  private forgetAt = 0;
  /** Every repeat draws on it, folded or not, so it stays spent for as long as a storm lasts. */
  private allowance = BURST;
  private countedAt = performance.now();

  get isStorm(): boolean {
    const now = performance.now();
    this.allowance = Math.min(this.allowance + ((now - this.countedAt) * REPEATS_A_SECOND) / 1000, BURST);
    this.countedAt = now;
    return this.allowance < 0;
  }

  rankOf({ cause, rank }: Entry): number {
    return this.causes.has(cause) && performance.now() < this.forgetAt ? RANK.repeat : rank;
  }

  /** For a report that was taken. */
  note({ cause }: Entry): void {
    if (performance.now() >= this.forgetAt || this.causes.size > MAX_CAUSES) {
      this.causes.clear();
      this.forgetAt = performance.now() + REMEMBER_MS;
    }
    if (this.causes.has(cause)) this.allowance = Math.max(this.allowance - 1, -REPEATS_A_SECOND);
    else this.causes.add(cause);
  }
}

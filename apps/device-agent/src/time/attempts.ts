import { setTimeout } from "node:timers/promises";

export interface Clock {
  /** Milliseconds, from any fixed moment. */
  now(): number;
  /** Ends early, without an error, when the signal aborts. */
  sleep(milliseconds: number, signal: AbortSignal): Promise<void>;
}

export interface Timing {
  clock: Clock;
  signal: AbortSignal;
}

/** Yields at once, and then after growing pauses until the time is up. Throws if the signal aborts. */
export async function* attempts(
  { clock, signal }: Timing,
  seconds: number,
  longestPauseSeconds = 10,
): AsyncGenerator<number> {
  const deadline = clock.now() + seconds * 1000;
  for (let count = 0; ; count++) {
    signal.throwIfAborted();
    yield count;
    const left = deadline - clock.now();
    if (left <= 0) return;
    await clock.sleep(Math.min(2 ** count * 1000, longestPauseSeconds * 1000, left), signal);
  }
}

// Node.js fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => performance.now(),
  async sleep(milliseconds, signal) {
    for (let left = milliseconds; left > 0 && !signal.aborted; left -= LONGEST_TIMER_MS) {
      await setTimeout(Math.min(left, LONGEST_TIMER_MS), undefined, { signal }).catch(() => {});
    }
  },
};

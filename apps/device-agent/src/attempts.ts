import { backoffMs } from "@failform/runtime/backoff";
import { pause } from "@failform/runtime/timers";

interface Clock {
  /** Milliseconds, from any fixed moment. */
  now(): number;
  /** Ends early, without an error, when the signal aborts. */
  sleep(milliseconds: number, signal: AbortSignal): Promise<void>;
}

export interface Timing {
  clock: Clock;
  signal: AbortSignal;
}

export const systemClock: Clock = { now: () => performance.now(), sleep: pause };

/** Yields at once, and then after growing pauses until the time is up. Throws if the signal aborts. */
export async function* attempts(
  { clock, signal }: Timing,
  seconds: number,
  longestPauseSeconds = 10,
): AsyncGenerator<number> {
  const deadline = clock.now() + seconds * 1000;
  const backoff = { firstMs: 1000, longestMs: longestPauseSeconds * 1000 };
  for (let count = 0; ; count++) {
    signal.throwIfAborted();
    yield count;
    const left = deadline - clock.now();
    if (left <= 0) return;
    await clock.sleep(Math.min(backoffMs(count + 1, backoff), left), signal);
  }
}

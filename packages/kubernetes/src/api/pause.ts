import { setMaxListeners } from "node:events";

// A longer delay makes a timer fire at once.
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const cancel = whenDue(ms, signal, () => {
      cancel();
      resolve();
    });
  });
}

/** Calls `action` after `ms` or when `signal` aborts, never before returning. The result cancels it. */
export function whenDue(ms: number, signal: AbortSignal | undefined, action: () => void): () => void {
  const timer = setTimeout(action, signal?.aborted ? 0 : Math.min(Math.max(Math.ceil(ms), 0), MAX_DELAY_MS));
  const unlink = signal?.aborted ? undefined : onAbort(signal, action);
  return () => {
    clearTimeout(timer);
    unlink?.();
  };
}

/** Calls `action` when `signal` aborts, or now if it has. The result cancels it. */
export function onAbort(signal: AbortSignal | undefined, action: () => void): () => void {
  if (signal?.aborted) action();
  // One signal may rightly stop any number of calls.
  if (signal) setMaxListeners(0, signal);
  signal?.addEventListener("abort", action);
  return () => signal?.removeEventListener("abort", action);
}

/** Doubles from 200 ms to `maxMs`, with jitter so that clients do not return in step. */
export function backOff(failures: number, maxMs: number): number {
  return Math.min(100 * 2 ** failures, maxMs) * (0.75 + Math.random() / 4);
}

import { setMaxListeners } from "node:events";
import { stopped } from "../failures/state-error.js";

// Node.js fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Calls back after a delay of any length. Returns the function that cancels it. */
export function after(delayMs: number, callback: () => void): () => void {
  let timer: NodeJS.Timeout;
  const wait = (left: number): void => {
    const next = left > LONGEST_TIMER_MS ? (): void => wait(left - LONGEST_TIMER_MS) : callback;
    timer = setTimeout(next, Math.min(left, LONGEST_TIMER_MS));
  };
  wait(delayMs);
  return () => clearTimeout(timer);
}

/** Resolves after the delay, or as soon as the signal aborts. */
export function pause(delayMs: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const cancel = after(delayMs, finish);
    function finish(): void {
      cancel();
      signal.removeEventListener("abort", finish);
      resolve();
    }
    signal.addEventListener("abort", finish);
    if (signal.aborted) finish();
  });
}

export async function sleep(delayMs: number, signal: AbortSignal): Promise<void> {
  await pause(delayMs, signal);
  if (signal.aborted) throw stopped(signal);
}

/** Runs work that can be stopped by itself, and is also stopped with its parent. */
export async function stoppable<T>(
  parent: AbortSignal | undefined,
  work: (controller: AbortController) => Promise<T>,
  translate = (reason: unknown): unknown => reason,
): Promise<T> {
  const controller = new AbortController();
  // Every item of a Map may be waiting on it.
  setMaxListeners(0, controller.signal);
  const follow = (): void => controller.abort(translate(parent?.reason));
  if (parent?.aborted) follow();
  parent?.addEventListener("abort", follow);
  try {
    return await work(controller);
  } finally {
    parent?.removeEventListener("abort", follow);
  }
}

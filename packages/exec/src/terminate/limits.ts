import type { CommandOptions } from "../options.js";

/** Why this process ended the command. */
export type Stop =
  | { kind: "timeout" | "silence" }
  | { kind: "cancel"; reason: unknown }
  | { kind: "output"; problem: unknown };

// Node.js fires a longer timer at once.
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Calls `stop` when a limit is passed. Returns the function that ends the watch. */
export function watchLimits(
  options: CommandOptions,
  start: number,
  silentForMs: () => number,
  stop: (why: Stop) => void,
): () => void {
  const { timeoutMs, silenceMs, signal } = options;
  let timer: NodeJS.Timeout | undefined;

  function check(): void {
    const total = (timeoutMs || Infinity) - (performance.now() - start);
    const silence = (silenceMs || Infinity) - silentForMs();
    if (total <= 0) stop({ kind: "timeout" });
    else if (silence <= 0) stop({ kind: "silence" });
    // The immediate lets output that is already waiting be read before silence is judged.
    else
      timer = setTimeout(
        () => setImmediate(() => timer && check()),
        Math.min(total, silence, LONGEST_TIMER_MS),
      );
  }
  const cancel = (): void => stop({ kind: "cancel", reason: signal?.reason });

  check();
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  return () => {
    clearTimeout(timer);
    timer = undefined;
    signal?.removeEventListener("abort", cancel);
  };
}

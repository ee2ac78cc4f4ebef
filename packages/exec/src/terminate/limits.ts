import { after, onAbort } from "@failform/runtime/timers";
import type { CommandOptions } from "../options.js";
import type { Stop } from "./exit.js";

/** Calls `stop` when a limit is passed. Returns the function that ends the watch. */
export function watchLimits(
  { timeoutMs, silenceMs, signal }: CommandOptions,
  start: number,
  silentForMs: () => number,
  stop: (why: Stop) => void,
): () => void {
  let cancelTimer: (() => void) | undefined;

  function check(): void {
    const total = (timeoutMs || Infinity) - (performance.now() - start);
    const silence = (silenceMs || Infinity) - silentForMs();
    if (total <= 0) stop({ kind: "timeout" });
    else if (silence <= 0) stop({ kind: "silence" });
    // The immediate lets output that is already waiting be read before silence is measured.
    else cancelTimer = after(Math.min(total, silence), () => setImmediate(() => cancelTimer && check()));
  }

  check();
  const stopListening = onAbort(signal, () => stop({ kind: "cancel", reason: signal?.reason }));
  return () => {
    cancelTimer?.();
    cancelTimer = undefined;
    stopListening();
  };
}

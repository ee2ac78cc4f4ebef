import { render, toEnvelope } from "@failform/error-envelope";
import { after } from "@failform/runtime/timers";
import type { Reporter } from "../reporter.js";

/**
 * Prints and reports an uncaught exception or unhandled rejection, waits at most `timeoutMs` (2 s) for
 * delivery, and exits 1. Returns a function that removes the handler.
 */
export function reportUncaught(reporter: Reporter, { timeoutMs = 2000 } = {}): () => void {
  let isExiting = false;
  const handle = (error: unknown): void => {
    process.exitCode = 1;
    console.error("%s", render(toEnvelope(error), { verbose: true }));
    const reported = reporter.report(error, { phase: "uncaught", crashed: true });
    if (isExiting) return;
    isExiting = true;
    // Even a spool on a hung disk must not keep a broken process alive.
    after(timeoutMs + 5000, () => process.exit(1));
    void reported.then(() => reporter.close({ timeoutMs })).finally(() => process.exit(1));
  };
  process.on("uncaughtException", handle).on("unhandledRejection", handle);
  return () => void process.off("uncaughtException", handle).off("unhandledRejection", handle);
}

import { constants } from "node:os";
import { Failure } from "@failform/error-envelope";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
// A terminal and a wrapper such as npm may each deliver the same Ctrl-C.
const ECHO_MS = 500;

/** Aborts at the first request to stop, so that the work can clean up. A second request exits at once. */
export function abortOnSignals(): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      if (controller.signal.aborted) {
        if (performance.now() - firstAt > ECHO_MS) process.exit(128 + constants.signals[signal]);
        return;
      }
      firstAt = performance.now();
      const reason = new Failure("Interrupted", `received ${signal}`, { details: { signal } });
      reason.stack = undefined;
      controller.abort(reason);
    });
  }
  return controller.signal;
}

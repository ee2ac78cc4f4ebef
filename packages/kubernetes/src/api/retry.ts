import { rootCause, toEnvelope } from "@failform/error-envelope";
import { backOff, pause } from "./pause.js";
import { isOutage, retryAfterOf, statusOf } from "./refusal.js";
import type { Call, Transport } from "./transport.js";

interface RetryLimits {
  timeoutMs?: number;
  retryForMs?: number;
  throttledForMs?: number;
}

// As many as kubectl makes.
const UNASKED_RETRIES = 10;
const UNASKED_MS = 120_000;

/** Sends a call until it is accepted, or the next try would come after its limits. */
export async function sendWithRetries(
  transport: Transport,
  call: Call,
  { timeoutMs = UNASKED_MS, retryForMs = 0, throttledForMs = 0 }: RetryLimits,
): Promise<string> {
  const startedAt = performance.now();
  for (let failures = 1; ; failures++) {
    try {
      return await transport.send(call);
    } catch (error) {
      const throttled = isThrottled(call, error);
      const limitMs = Math.max(
        transport.mayClear(error) ? retryForMs : 0,
        throttled ? throttledForMs : 0,
        (throttled || isBrokenRead(call, error)) && failures <= UNASKED_RETRIES ? timeoutMs : 0,
      );
      const delay = Math.max(retryAfterOf(error) ?? 0, backOff(failures, retryForMs > 0 ? 2000 : 1000));
      if (performance.now() + delay > startedAt + limitMs) throw error;
      await pause(delay, call.signal);
    }
  }
}

function isThrottled({ path }: Call, error: unknown): boolean {
  if (!isOutage(error)) return false;
  // To an eviction, a bare 429 says that this pod may not go yet, which is for the drain to handle.
  return (
    retryAfterOf(error) !== undefined || (statusOf(error) === 429 && !/\/pods\/.+\/eviction\b/.test(path))
  );
}

/** A write whose connection broke may have been carried out. */
function isBrokenRead({ method }: Call, error: unknown): boolean {
  if (method !== "GET" || !isOutage(error)) return false;
  const { code } = rootCause(toEnvelope(error, { stack: false }));
  return code === "ECONNRESET" || code === "EPIPE";
}

import { rootCause, toEnvelope } from "@failform/error-envelope";
import { backoffMs } from "@failform/runtime/backoff";
import { pause } from "@failform/runtime/timers";
import { isOutage, isStillStarting, retryAfterOf, statusOf } from "../failures/from-api.js";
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
  limits: RetryLimits,
): Promise<string> {
  const startedAt = performance.now();
  for (let tries = 1; ; tries++) {
    try {
      return await transport.send(call);
    } catch (error) {
      const backoff = { firstMs: 200, longestMs: limits.retryForMs ? 2000 : 1000, jitter: true };
      const delay = Math.max(retryAfterOf(error) ?? 0, backoffMs(tries, backoff));
      if (performance.now() + delay > startedAt + limitOf(call, error, tries, limits)) throw error;
      await pause(delay, call.signal);
    }
  }
}

/** How long after its first try a call that failed in this way may be sent again. */
function limitOf(
  call: Call,
  error: unknown,
  tries: number,
  { timeoutMs = UNASKED_MS, retryForMs = 0, throttledForMs = 0 }: RetryLimits,
): number {
  if (isStillStarting(error)) return Math.max(retryForMs, timeoutMs);
  const throttled = isThrottled(call, error);
  return Math.max(
    isOutage(error) ? retryForMs : 0,
    throttled ? throttledForMs : 0,
    (throttled || isBrokenRead(call, error)) && tries <= UNASKED_RETRIES ? timeoutMs : 0,
  );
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

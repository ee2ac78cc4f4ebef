import { rootCause, toEnvelope } from "@failform/error-envelope";
import { backoffMs } from "@failform/runtime/backoff";
import { send } from "@failform/runtime/http/send";
import { retryAfterMs } from "@failform/runtime/retry-after";
import { claimNotice, postponeNotice, removeNotice } from "./store/notices.js";
import type { Store } from "./store/tables.js";

const TIMEOUT_MS = 10_000;
// Longer than a call may take. If the replica that is calling dies, another takes over after this.
const LEASE_MS = 15_000;
const BACKOFF = { firstMs: 1000, longestMs: 300_000 };
const GIVE_UP_MS = 86_400_000;

/** Makes the webhook calls that are due, at least once each, and stops at the first that fails. */
export async function deliverNotices(
  store: Store,
  url: URL,
  warn: (message: string) => void,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const notice = await claimNotice(store, LEASE_MS);
    if (!notice) return;
    const { seq, attempts, created } = notice;
    const problem = await call(url, notice.body);
    const givesUp = problem && Date.now() - created > GIVE_UP_MS;
    // Only the host is named: the path of a chat service's webhook is its secret.
    if (givesUp) warn(`gave up a call to the webhook at ${url.host} after a day: ${problem.reason}`);
    if (!problem || givesUp) {
      await removeNotice(store.db, seq);
      continue;
    }
    if (attempts === 0)
      warn(`the webhook at ${url.host} failed, and will be called again: ${problem.reason}`);
    const askedMs = Math.min(problem.waitMs, BACKOFF.longestMs);
    return postponeNotice(store.db, seq, Math.max(backoffMs(attempts + 1, BACKOFF), askedMs), attempts + 1);
  }
}

async function call(url: URL, body: string): Promise<{ reason: string; waitMs: number } | undefined> {
  try {
    const headers = { "content-type": "application/json" };
    const response = await send({ url, method: "POST", headers, body, timeoutMs: TIMEOUT_MS });
    const { statusCode: status = 0 } = response.destroy();
    if (status >= 200 && status < 300) return undefined;
    const waitMs = Math.ceil(retryAfterMs(response.headers["retry-after"]) ?? 0);
    return { reason: `it answered ${status}`, waitMs };
  } catch (error) {
    return { reason: rootCause(toEnvelope(error)).message, waitMs: 0 };
  }
}

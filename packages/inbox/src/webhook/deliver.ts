import { rootCause, toEnvelope } from "@failform/error-envelope";
import { backoffMs } from "@failform/runtime/backoff";
import { send } from "@failform/runtime/http/send";
import { retryAfterMs } from "@failform/runtime/retry-after";
import type { Selectable } from "kysely";
import { type Store, type Tables, write } from "../store/tables.js";

type Notice = Selectable<Tables["inbox_notices"]>;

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
  const { db } = store;
  while (!signal.aborted) {
    const notice = await claim(store);
    if (!notice) return;
    const { seq, attempts, created } = notice;
    const problem = await call(url, notice.body);
    const givesUp = problem && Date.now() - created > GIVE_UP_MS;
    // Only the host is named: the path of a chat service's webhook is its secret.
    if (givesUp) warn(`gave up a call to the webhook at ${url.host} after a day: ${problem.reason}`);
    if (!problem || givesUp) {
      await db.deleteFrom("inbox_notices").where("seq", "=", seq).execute();
      continue;
    }
    if (attempts === 0)
      warn(`the webhook at ${url.host} failed, and will be called again: ${problem.reason}`);
    const due =
      Date.now() + Math.max(backoffMs(attempts + 1, BACKOFF), Math.min(problem.waitMs, BACKOFF.longestMs));
    await db
      .updateTable("inbox_notices")
      .set({ due, attempts: attempts + 1 })
      .where("seq", "=", seq)
      .execute();
    return;
  }
}

function claim(store: Store): Promise<Notice | undefined> {
  return write(store, async (db) => {
    const now = Date.now();
    const notice = await db
      .selectFrom("inbox_notices")
      .selectAll()
      .where("due", "<=", now)
      .orderBy("due")
      .orderBy("seq")
      .limit(1)
      .executeTakeFirst();
    if (notice)
      await db
        .updateTable("inbox_notices")
        .set({ due: now + LEASE_MS })
        .where("seq", "=", notice.seq)
        .execute();
    return notice;
  });
}

async function call(url: URL, body: string): Promise<{ reason: string; waitMs: number } | undefined> {
  try {
    const headers = { "content-type": "application/json" };
    const response = await send({ url, method: "POST", headers, body, timeoutMs: TIMEOUT_MS });
    const { statusCode: status = 0 } = response.destroy();
    if (status >= 200 && status < 300) return undefined;
    return {
      reason: `it answered ${status}`,
      waitMs: Math.ceil(retryAfterMs(response.headers["retry-after"]) ?? 0),
    };
  } catch (error) {
    return { reason: rootCause(toEnvelope(error)).message, waitMs: 0 };
  }
}

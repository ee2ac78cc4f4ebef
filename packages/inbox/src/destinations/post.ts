import { rootCause, toEnvelope } from "@failform/error-envelope";
import { send } from "@failform/runtime/http/send";
import { retryAfterMs } from "@failform/runtime/retry-after";
import type { Miss } from "./destination.js";

export const POST_TIMEOUT_MS = 10_000;
const REFUSALS = [400, 413, 422];

/** Posts JSON once. A reason never holds the URL: the path of a chat service's webhook is its secret. */
export async function post(
  url: URL,
  body: string,
  more: Record<string, string> = {},
): Promise<Miss | undefined> {
  try {
    const headers = { "content-type": "application/json", ...more };
    const response = await send({ url, method: "POST", headers, body, timeoutMs: POST_TIMEOUT_MS });
    const { statusCode: status = 0 } = response.destroy();
    if (status >= 200 && status < 300) return undefined;
    const waitMs = retryAfterMs(response.headers["retry-after"]);
    return { reason: `it answered ${status}`, waitMs, isRefusal: REFUSALS.includes(status) };
  } catch (error) {
    return { reason: rootCause(toEnvelope(error)).message };
  }
}

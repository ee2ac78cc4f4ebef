import { type IncomingHttpHeaders, STATUS_CODES } from "node:http";
import { type Envelope, Failure } from "@failform/error-envelope";
import { readBody } from "@failform/runtime/http/read-body";
import { send } from "@failform/runtime/http/send";
import { field, parseJson } from "@failform/runtime/json";
import { retryAfterMs } from "@failform/runtime/retry-after";
import { failures } from "../failures/table.js";
import { publicUrl } from "./address.js";
import { invalidDestination, type Outcome } from "./destination.js";

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  /** Parsed, if it is JSON. */
  body: unknown;
  bytes: Buffer;
}

const AGENT = "failform-reporter";
const MAX_ANSWER_BYTES = 256 * 1024;
// How nginx, Go and Apache word the 400 that they give to http:// on a TLS port.
const WANTS_TLS = /HTTP request (?:was sent )?to (?:an )?HTTPS|plain HTTP to an SSL/i;

/** Follows no redirect: that could turn the POST into a GET, or hand the token to another host. */
export async function post(
  url: URL,
  headers: Record<string, string>,
  body: string | Uint8Array,
  signal: AbortSignal,
): Promise<Answer> {
  const request = { url, method: "POST", headers: { "user-agent": AGENT, ...headers }, body, signal };
  const response = await send(request).catch((error: unknown) => {
    const isPlainServer = /wrong version number|packet length too long/.test(String(error));
    throw isPlainServer && !(error instanceof Failure) ? mismatch("http") : error;
  });
  const bytes = await readBody(response, MAX_ANSWER_BYTES);
  const text = bytes.toString();
  return {
    status: response.statusCode ?? 0,
    headers: response.headers,
    body: parseJson(text) ?? text,
    bytes,
  };
}

/** What a status means for the reports that were sent. Only an objection to their content ends the retries. */
export function classifyAnswer(answer: Answer): Outcome {
  const { status } = answer;
  if (status >= 200 && status < 300) return { kind: "delivered" };
  if (status === 400 && typeof answer.body === "string" && WANTS_TLS.test(answer.body))
    return { kind: "misconfigured", error: mismatch("https") };
  const error = describe(answer);
  const waitMs = retryAfterMs(answer.headers["retry-after"]);
  if (status === 400 || status === 413 || status === 422) return { kind: "refused", error };
  if (status === 500) return { kind: "errored", error, waitMs };
  const mayClear = status > 500 || [408, 409, 423, 425, 429].includes(status);
  return { kind: mayClear ? "unavailable" : "misconfigured", error, waitMs };
}

export function checkHeaderValue(value: string, what: string): string {
  if (/[^\t -~]/.test(value)) throw invalidDestination(`${what} holds a character that a header cannot`);
  return value;
}

/** Its message is masked and shortened by the sender. */
export function refusal(message: string, facts?: { code?: string; hint?: string }): Envelope {
  return failures.envelope("DeliveryRefused", message, facts);
}

function mismatch(wanted: "http" | "https"): Envelope {
  const message = `the destination ${wanted === "https" ? "speaks only" : "does not speak"} TLS`;
  return refusal(message, { hint: `its URL may need ${wanted}://` });
}

function describe({ status, headers, body }: Answer): Envelope {
  const said =
    status < 400
      ? describeRedirect(headers.location ?? "")
      : [field(body, "detail"), field(body, "message"), body]
          .filter((text) => typeof text === "string")
          .find((text) => /^\s*[^\s<]/.test(text));
  const answered = `the destination answered ${status} ${STATUS_CODES[status] ?? ""}`.trim();
  return refusal(said ? `${answered}: ${said.trim()}` : answered, { code: String(status) });
}

/** The new address may hold a secret that is not known here, and a redirect's body only repeats it. */
function describeRedirect(location: string): string | undefined {
  if (/^https?:/i.test(location) && URL.canParse(location)) return `see ${publicUrl(new URL(location))}`;
  return location ? "it points to another path" : undefined;
}

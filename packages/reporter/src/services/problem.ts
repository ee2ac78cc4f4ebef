import { STATUS_CODES } from "node:http";
import { type Envelope, fingerprint, groupingOf, toEnvelope } from "@failform/error-envelope";
import { field, parseJson } from "@failform/runtime/json";
import { failures } from "../failures/table.js";
import type { Reported } from "./request.js";

export const PROBLEM_TYPE = "application/problem+json; charset=utf-8";
/** They describe the answer that problem details replace. */
export const STALE_HEADERS = ["content-length", "content-encoding", "etag"];

const MAX_BODY_BYTES = 64 * 1024;
const BODY_TIMEOUT_MS = 5000;

/**
 * A failed `fetch` response as an envelope, to use as a `cause`. It reads the body, and never rejects.
 * An envelope in the body's `error` member becomes the cause of the result.
 *
 * @example
 * throw new Failure("CheckoutFailed", "cannot check out", { cause: await causeFromResponse(response) });
 */
export async function causeFromResponse(response: Response): Promise<Envelope> {
  const { status } = response;
  const text = await readSome(response);
  const body = parseJson(text);
  const texts = ["detail", "title", "message", "type", "instance"].map((name) => field(body, name));
  const [detail, title, message, type, instance] = texts.map(textOf);
  const error = field(body, "error");
  const cause = typeof field(error, "message") === "string" ? error : undefined;
  const url = URL.canParse(response.url) ? new URL(response.url) : undefined;
  const answered =
    `${url?.host ?? "the server"} answered ${status} ${title ?? STATUS_CODES[status] ?? ""}`.trim();
  const said = cause ? undefined : (detail ?? message);
  const failure = failures.envelope("HttpError", said ? `${answered}: ${said}` : answered, {
    code: String(status),
    retryable: [408, 429, 502, 503, 504].includes(status) || undefined,
    details: {
      status,
      server: url?.origin,
      path: url?.pathname,
      type: type === "about:blank" ? undefined : type,
      instance,
    },
    excerpt: said || cause || title ? undefined : text.slice(0, 2000),
  });
  return toEnvelope({ ...failure, cause });
}

/** RFC 9457 problem details. `instance` names the report, so that an operator can find the rest. */
export function toProblem(status: number, { id, envelope }: Reported): string {
  return JSON.stringify({
    type: "about:blank",
    title: STATUS_CODES[status] ?? "Server Error",
    status,
    instance: `urn:uuid:${id}`,
    error: envelope && forCaller(envelope),
  });
}

function forCaller(whole: Envelope): Envelope {
  const grouping = groupingOf(whole);
  const told = outline(toEnvelope(whole, { maxBytes: 8192, stack: false }));
  // The caller is not told where it happened, and must still come to the same cause.
  return grouping.by === "place" ? { ...told, groupKey: fingerprint(grouping) } : told;
}

/** Without the evidence: stacks, log excerpts, details, guesses and failed cleanups. */
function outline(level: Envelope): Envelope {
  const { name, message, cause, phase, code, retryable, fault, hint, culprit, groupKey, errors } = level;
  const facts = { phase, code, retryable, fault, hint, culprit, groupKey };
  return { name, message, cause: cause && outline(cause), ...facts, errors: errors?.map(outline) };
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value ? value : undefined;
}

async function readSome(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const sink = new WritableStream<Uint8Array>({
    write(chunk, controller): void {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_BODY_BYTES) controller.error();
    },
  });
  // A body that is used, cut off, endless or stalled still leaves the status to go on.
  await response.body?.pipeTo(sink, { signal: AbortSignal.timeout(BODY_TIMEOUT_MS) }).catch(() => undefined);
  return Buffer.concat(chunks).toString();
}

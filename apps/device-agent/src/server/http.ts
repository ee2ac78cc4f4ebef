import type { IncomingMessage } from "node:http";
import type { Failure } from "@failform/error-envelope";
import { send } from "@failform/runtime/http/send";
import { failures } from "../failures/table.js";

export interface Body {
  type: string;
  length: number;
  /** A function is called for each attempt. */
  content: string | (() => AsyncIterable<Uint8Array>);
}

export interface Request {
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: Body;
  signal?: AbortSignal;
  /** For the whole exchange, the reply's body included. */
  timeoutMs?: number;
}

const LONGEST_IDLE_MS = 600_000;

export function callServer(
  url: URL,
  { headers, body, signal, timeoutMs = 30_000 }: Request,
): Promise<IncomingMessage> {
  let from = url;
  return send({
    url,
    method: body ? "POST" : "GET",
    headers: { ...headers, ...(body && { "content-type": body.type, "content-length": body.length }) },
    body: body?.content,
    signal,
    timeoutMs,
    idleMs: Math.min(timeoutMs, LONGEST_IDLE_MS),
    isRepeatable: true,
    redirect(to, { statusCode }) {
      // The token goes to no other host, and never from HTTPS to HTTP. A 303 says that the work is done.
      const isSafe = to.hostname === url.hostname && ["https:", from.protocol].includes(to.protocol);
      from = to;
      return isSafe && statusCode !== 303 && {};
    },
  }).catch((cause: unknown) => {
    signal?.throwIfAborted();
    throw unreachable(url, cause);
  });
}

export function unreachable(url: URL, cause: unknown): Failure {
  const message = `cannot reach the Testflinger server at ${url.origin}`;
  return failures.error("ServerUnreachable", message, { cause });
}

export function jsonBody(value: unknown): Body {
  // As text: a buffer for each fragment of a long log would be freed too late.
  const text = JSON.stringify(value);
  return { type: "application/json", length: Buffer.byteLength(text), content: text };
}

/** A form whose one field, `file`, is an archive of that length. */
export function formBody(length: number, chunks: () => AsyncIterable<Uint8Array> | Uint8Array[]): Body {
  const boundary = crypto.randomUUID();
  const disposition = 'Content-Disposition: form-data; name="file"; filename="file"';
  const head = Buffer.from(`--${boundary}\r\n${disposition}\r\nContent-Type: application/x-gzip\r\n\r\n`);
  const tail = Buffer.from(`\r\n--${boundary}--\r\n`);
  return {
    type: `multipart/form-data; boundary=${boundary}`,
    length: head.length + length + tail.length,
    async *content() {
      yield head;
      yield* chunks();
      yield tail;
    },
  };
}

import type { IncomingMessage } from "node:http";
import type { Failure } from "@failform/error-envelope";
import { type HttpRequest, send } from "@failform/runtime/http/send";
import { failures } from "../failures/table.js";

/** A body makes it a POST. */
export type Request = Pick<HttpRequest, "headers" | "body" | "signal" | "timeoutMs">;

const LONGEST_IDLE_MS = 600_000;

export function callServer(url: URL, { timeoutMs = 30_000, ...request }: Request): Promise<IncomingMessage> {
  let from = url;
  return send({
    ...request,
    url,
    method: request.body ? "POST" : "GET",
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
    request.signal?.throwIfAborted();
    throw unreachable(url, cause);
  });
}

export function unreachable(url: URL, cause: unknown): Failure {
  const message = `cannot reach the Testflinger server at ${url.origin}`;
  return failures.error("ServerUnreachable", message, { cause });
}

export function jsonRequest(value: unknown, signal?: AbortSignal): Request {
  // As text: a buffer for each fragment of a long log would be freed too late.
  return { headers: { "content-type": "application/json" }, body: JSON.stringify(value), signal };
}

/** A form whose one field, `file`, is an archive of that length. */
export function formRequest(length: number, chunks: () => AsyncIterable<Uint8Array> | Uint8Array[]): Request {
  const boundary = crypto.randomUUID();
  const disposition = 'Content-Disposition: form-data; name="file"; filename="file"';
  const head = Buffer.from(`--${boundary}\r\n${disposition}\r\nContent-Type: application/x-gzip\r\n\r\n`);
  const tail = Buffer.from(`\r\n--${boundary}--\r\n`);
  const type = `multipart/form-data; boundary=${boundary}`;
  return {
    headers: { "content-type": type, "content-length": head.length + length + tail.length },
    async *body() {
      yield head;
      yield* chunks();
      yield tail;
    },
  };
}

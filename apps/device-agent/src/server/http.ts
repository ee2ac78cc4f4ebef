import { type IncomingMessage, request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import { pipeline } from "node:stream/promises";
import { Failure, toEnvelope } from "@failform/error-envelope";

export interface Body {
  type: string;
  length: number;
  /** Called for each attempt. */
  content(): string | AsyncIterable<Uint8Array>;
}

export interface Request {
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: Body;
  signal?: AbortSignal;
  /** For the whole exchange, the reply's body included. */
  timeoutMs?: number;
}

const MAX_REDIRECTS = 3;

/** Not `fetch`, which keeps a copy of an upload in case it is redirected. */
export async function send(url: URL, request: Request, redirects = 0): Promise<IncomingMessage> {
  const response = await exchange(url, request).catch((cause: unknown) => {
    request.signal?.throwIfAborted();
    throw unreachable(url, cause);
  });
  const { location } = response.headers;
  if (!location || ![301, 302, 307, 308].includes(response.statusCode ?? 0)) return response;
  const next = new URL(location, url);
  // The token goes to no other host, and never from HTTPS to HTTP.
  const isSafe = next.hostname === url.hostname && ["https:", url.protocol].includes(next.protocol);
  if (!isSafe || redirects === MAX_REDIRECTS) return response;
  response.resume();
  return send(next, request, redirects + 1);
}

export function unreachable(url: URL, cause: unknown): Failure {
  return new Failure("ServerUnreachable", `cannot reach the Testflinger server at ${url.origin}`, {
    cause,
    retryable: true,
    fault: "infrastructure",
  });
}

export function jsonBody(value: unknown): Body {
  // As text: a buffer for each fragment of a long log would be freed too late.
  const text = JSON.stringify(value);
  return { type: "application/json", length: Buffer.byteLength(text), content: () => text };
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

function exchange(url: URL, request: Request): Promise<IncomingMessage> {
  const { body, signal, timeoutMs = 30_000 } = request;
  const headers = {
    ...request.headers,
    ...(body && { "content-type": body.type, "content-length": body.length }),
  };
  return new Promise((resolve, reject) => {
    const open = url.protocol === "https:" ? secureRequest : plainRequest;
    let response: IncomingMessage | undefined;
    const outgoing = open(url, { method: body ? "POST" : "GET", headers, signal }, (incoming) => {
      response = incoming;
      resolve(incoming);
    });
    const giveUp = (): void => void (response ?? outgoing).destroy(new Error("it did not answer in time"));
    const deadline = setTimeout(giveUp, timeoutMs);
    outgoing.setTimeout(Math.min(timeoutMs, 600_000), giveUp);
    outgoing.on("close", () => clearTimeout(deadline));
    outgoing.on("error", (error) => {
      // The server had closed a kept-alive connection just as it was taken up again.
      const wasStale = !response && outgoing.reusedSocket && toEnvelope(error).code === "ECONNRESET";
      if (wasStale) resolve(exchange(url, request));
      else reject(error);
    });
    const content = body?.content();
    if (typeof content === "object") pipeline(content, outgoing).catch(reject);
    else outgoing.end(content);
  });
}

import { type ClientRequest, type IncomingMessage, STATUS_CODES } from "node:http";
import { pipeline } from "node:stream";
import { constants, createUnzip } from "node:zlib";
import { readBody } from "@failform/runtime/http/read-body";
import { MAX_REDIRECTS, send } from "@failform/runtime/http/send";
import { after } from "@failform/runtime/timers";
import type { HttpRequest } from "./request.js";
import { tlsOptions } from "./tls.js";

export interface HttpResponse {
  status: number;
  reason: string;
  headers: Record<string, string>;
  body: string;
}

const MAX_BODY_BYTES = 64 * 2 ** 20;

const STALLS = {
  open: "the connection did not open",
  write: "the server did not take the request",
  read: "the server sent nothing",
};

/** A request, its redirects and the whole response. A stall aborts `stop`, with the reason. */
export async function exchange(first: HttpRequest, stop: AbortController): Promise<HttpResponse> {
  const { timeouts, proxy, tls } = first;
  const limit = (seconds: number, what: string): (() => void) =>
    after(seconds * 1000, () => stop.abort(new Error(`${what} within ${seconds} s`)));
  const cancelTotal = limit(timeouts.total, "no whole response came");
  let cancelStep = (): void => {};
  let isOver = false;
  function allow(step: keyof typeof STALLS): void {
    cancelStep();
    if (!isOver) cancelStep = limit(timeouts[step], STALLS[step]);
  }
  function timeSteps(outgoing: ClientRequest): void {
    allow("open");
    outgoing.on("socket", (socket) =>
      socket.connecting ? socket.once("connect", () => allow("write")) : allow("write"),
    );
    outgoing.on("finish", () => allow("read"));
  }

  try {
    let message: Message = { url: first.url, method: first.method, headers: first.headers, body: first.body };
    const response = await send({
      ...message,
      signal: stop.signal,
      connection: { ...(tls && (await tlsOptions(tls))), agent: false },
      proxy: proxy && { url: proxy },
      onRequest: timeSteps,
      redirect(to, { statusCode = 0 }, followed) {
        if (!first.followRedirects) return false;
        if (followed === MAX_REDIRECTS) throw new Error(`it was redirected more than ${MAX_REDIRECTS} times`);
        message = redirected(message, statusCode, to);
        return message;
      },
    });
    allow("read");
    const body = await readBody(unpacked(response), MAX_BODY_BYTES, () => allow("read"));
    if (body.length > MAX_BODY_BYTES) throw new Error("the response is larger than 64 MiB");
    const { statusCode: status = 0, statusMessage } = response;
    const headers = Object.entries(response.headers).map(([name, value]) => [
      name,
      [value].flat().join(", "),
    ]);
    const reason = statusMessage || STATUS_CODES[status] || "";
    return { status, reason, headers: Object.fromEntries(headers), body: body.toString() };
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : error;
  } finally {
    isOver = true;
    cancelStep();
    cancelTotal();
  }
}

type Message = Pick<HttpRequest, "url" | "method" | "headers" | "body">;

function redirected(message: Message, status: number, url: URL): Message {
  const becomesGet = status < 307 && message.method !== "HEAD" && message.method !== "OPTIONS";
  // Any header may hold a credential, and those were meant for the first site only.
  const isKept = (name: string): boolean =>
    (url.origin === message.url.origin || /^(?:accept(?:-\w+)?|content-type|user-agent)$/.test(name)) &&
    !(becomesGet && name.startsWith("content-"));
  const headers = Object.fromEntries(Object.entries(message.headers).filter(([name]) => isKept(name)));
  return { ...message, url, headers, ...(becomesGet && { method: "GET", body: undefined }) };
}

function unpacked(response: IncomingMessage): AsyncIterable<Buffer> {
  if (!/^(?:gzip|deflate)$/.test(response.headers["content-encoding"] ?? "")) return response;
  // Flushed and not finished, as the answer to HEAD names an encoding and has no body.
  return pipeline(response, createUnzip({ finishFlush: constants.Z_SYNC_FLUSH }), () => {});
}

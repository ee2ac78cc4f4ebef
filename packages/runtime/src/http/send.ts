import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
import { pipeline } from "node:stream/promises";
import { watchProxy } from "../failures/from-proxy.js";
import { after, onAbort } from "../timers.js";
import { proxyFor } from "./proxy.js";
import { type ProxySetting, routeTo } from "./route.js";

export interface HttpRequest {
  url: URL;
  method?: string;
  headers?: OutgoingHttpHeaders;
  /** A function is called for each attempt, and needs a `content-length` in the headers. */
  body?: string | Uint8Array | (() => AsyncIterable<Uint8Array>);
  /** Ends the request, or the reading of its answer, with its reason. */
  signal?: AbortSignal;
  /** For each exchange, the answer's body included. */
  timeoutMs?: number;
  /** How long nothing may move, once there is a connection. */
  idleMs?: number;
  /** Whether it may be sent again if a kept-alive connection turns out to be closed. By default, a GET may. */
  isRepeatable?: boolean;
  /** Node's own options: an agent, certificates, a lookup. */
  connection?: RequestOptions;
  /** In place of the one that the environment names. */
  proxy?: ProxySetting;
  /**
   * Says whether to follow a redirect, by giving what changes in the request besides its URL. The credentials
   * are the caller's to keep from another host. Without it, or after ten, the redirect is the answer.
   */
  redirect?(to: URL, response: IncomingMessage, followed: number): Partial<HttpRequest> | false;
  /** For a caller that times each step. */
  onRequest?(request: ClientRequest): void;
}

export const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];

/**
 * The one way out over HTTP. Resolves once the answer's headers are in; the caller reads or destroys it.
 * Not `fetch`, which takes no proxy or certificate, doubles a daemon's memory, and keeps a copy of each upload.
 */
export async function send(first: HttpRequest): Promise<IncomingMessage> {
  for (let request = first, followed = 0; ; followed++) {
    const response = await exchange(request);
    const { location } = response.headers;
    const isRedirect = location && REDIRECTS.includes(response.statusCode ?? 0);
    if (!request.redirect || !isRedirect || !URL.canParse(location, request.url.href)) return response;
    const url = new URL(location, request.url);
    let changes: Partial<HttpRequest> | false;
    try {
      changes = request.redirect(url, response, followed);
    } catch (error) {
      response.destroy();
      throw error;
    }
    if (!changes || followed === MAX_REDIRECTS) return response;
    response.destroy();
    request = { ...request, url, ...changes };
  }
}

/** Whether a redirect repeats the request. The others turn a write into a read, which would pass for its success. */
export function keepsMethod({ statusCode = 0 }: IncomingMessage, method: string): boolean {
  return method === "GET" || statusCode >= 307;
}

async function exchange(request: HttpRequest): Promise<IncomingMessage> {
  const { url, method = "GET", body, signal, timeoutMs, idleMs, isRepeatable = method === "GET" } = request;
  const fromEnvironment = request.proxy ? undefined : proxyFor(url);
  const proxy = request.proxy ?? (fromEnvironment && { url: fromEnvironment });
  const length = body !== undefined &&
    typeof body !== "function" && { "content-length": Buffer.byteLength(body) };
  const headers = { "user-agent": "failform", ...request.headers, ...length };
  const stop = new AbortController();
  const options = await routeTo(url, { ...request.connection, method, headers }, proxy, stop.signal);
  const client = options.protocol === "https:" ? await import("node:https") : await import("node:http");
  signal?.throwIfAborted();

  return new Promise((resolve, reject) => {
    const outgoing = client.request(options);
    let response: IncomingMessage | undefined;
    // Not Node's `signal` option, which stays on a kept-alive socket after its request.
    const cancels = [onAbort(signal, () => fail(signal?.reason))];
    function release(): void {
      for (const cancel of cancels) cancel();
    }
    function fail(reason: unknown): void {
      reject(reason);
      release();
      (response ?? outgoing).destroy(reason instanceof Error ? reason : undefined);
      stop.abort();
    }
    const giveUp = (): void =>
      fail(Object.assign(new Error("it did not answer in time"), { code: "ETIMEDOUT" }));
    if (timeoutMs) cancels.push(after(timeoutMs, giveUp));
    if (idleMs) outgoing.setTimeout(idleMs, giveUp);
    if (idleMs && proxy) {
      // Node's limit starts only with the socket, which a tunnel gives once it is open.
      const cancel = after(idleMs, giveUp);
      cancels.push(cancel);
      outgoing.once("socket", cancel);
    }
    if (proxy) watchProxy(outgoing, proxy.url, url, fail);

    outgoing.on("response", (incoming) => {
      response = incoming;
      resolve(incoming);
    });
    outgoing.on("error", (error: NodeJS.ErrnoException) => {
      // The server closed an idle connection just as it was taken up again.
      const wasStale = outgoing.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
      if (wasStale && isRepeatable && !response && !stop.signal.aborted) resolve(exchange(request));
      else reject(error);
    });
    outgoing.on("close", () => {
      release();
      // A switch of protocols is neither a response nor an error.
      reject(new Error("the connection closed without a final HTTP response"));
    });
    request.onRequest?.(outgoing);
    if (typeof body === "function") pipeline(body(), outgoing).catch(reject);
    else outgoing.end(body);
  });
}

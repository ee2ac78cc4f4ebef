import { type ClientRequest, request as http, type IncomingMessage, STATUS_CODES } from "node:http";
import { request as https, type RequestOptions } from "node:https";
import { pipeline, type Readable } from "node:stream";
import { urlToHttpOptions } from "node:url";
import { constants, createUnzip } from "node:zlib";
import { after } from "@failform/runtime/timers";
import { HttpsProxyAgent } from "https-proxy-agent";
import { proxyFromEnvironment } from "./proxy.js";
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

/** One request and its whole response. A stall aborts `stop`, with the reason. */
export async function send(request: HttpRequest, stop: AbortController): Promise<HttpResponse> {
  let cancel = (): void => {};
  let isAnswered = false;
  function allow(step: keyof typeof STALLS): void {
    if (isAnswered) return;
    const seconds = request.timeouts[step];
    cancel();
    cancel = after(seconds * 1000, () => stop.abort(new Error(`${STALLS[step]} within ${seconds} s`)));
  }

  try {
    allow("open");
    const outgoing = await open(request, stop.signal);
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on("response", resolve).on("error", reject);
      // Node.js gives neither event for a switch of protocol, and no error for aborting a closed request.
      outgoing.on("close", () => reject(new Error("the connection closed without a final HTTP response")));
      outgoing.on("finish", () => allow("read"));
      outgoing.on("socket", (socket) =>
        socket.connecting ? socket.once("connect", () => allow("write")) : allow("write"),
      );
      outgoing.end(request.body);
    });
    const body = await readBody(response, () => allow("read"));
    const { statusCode: status = 0, statusMessage } = response;
    const headers = Object.entries(response.headers).map(([name, value]) => [
      name,
      [value].flat().join(", "),
    ]);
    return {
      status,
      reason: statusMessage || STATUS_CODES[status] || "",
      headers: Object.fromEntries(headers),
      body,
    };
  } finally {
    isAnswered = true;
    cancel();
  }
}

async function open(request: HttpRequest, signal: AbortSignal): Promise<ClientRequest> {
  const { url, method, body } = request;
  const proxy = request.proxy ?? proxyFromEnvironment(url);
  const headers = {
    ...request.headers,
    ...(body !== undefined && { "content-length": Buffer.byteLength(body) }),
  };
  const options: RequestOptions = {
    ...(request.tls && (await tlsOptions(request.tls))),
    method,
    headers,
    signal,
    agent: false,
  };
  if (url.protocol === "https:")
    return https(url, { ...options, agent: proxy ? new HttpsProxyAgent(proxy, { signal }) : false });
  if (!proxy) return http(url, options);

  // Plain HTTP is not tunnelled: the proxy is asked for the whole URL.
  const login = urlToHttpOptions(proxy).auth;
  return (proxy.protocol === "https:" ? https : http)(proxy.origin, {
    ...options,
    auth: urlToHttpOptions(url).auth,
    path: url.origin + url.pathname + url.search,
    headers: {
      host: url.host,
      ...headers,
      ...(login && { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` }),
    },
  });
}

async function readBody(response: IncomingMessage, onData: () => void): Promise<string> {
  const isPacked = /^(?:gzip|deflate)$/.test(response.headers["content-encoding"] ?? "");
  // Flushed and not finished, as the answer to HEAD names an encoding and has no body.
  const stream: Readable = isPacked
    ? pipeline(response, createUnzip({ finishFlush: constants.Z_SYNC_FLUSH }), () => {})
    : response;
  const chunks: Buffer[] = [];
  let size = 0;
  onData();
  for await (const chunk of stream) {
    onData();
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new Error("the response is larger than 64 MiB");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

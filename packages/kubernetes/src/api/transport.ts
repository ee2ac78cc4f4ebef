import type { IncomingHttpHeaders } from "node:http";
import { Failure } from "@failform/error-envelope";
import { type HttpRequest, keepsMethod, send } from "@failform/runtime/http/send";
import { whenDue } from "./pause.js";
import { isOutage, MIN_REFUSAL_MS, refusalOf, statusOf, unreachable } from "./refusal.js";

export interface Endpoint {
  server: string;
  /** Gives up after `timeoutMs`, unless a person is being asked to log in. */
  authorize(wait: Pick<Call, "timeoutMs" | "signal">): Promise<Authorization>;
  mayRedirectTo(url: URL): boolean;
  close(): void;
}

export interface Authorization {
  /** The way to the server, and the certificates and headers, for one request. */
  options: RequestOptions;
  /** For when the server has refused these credentials. Null if there are no others to try. */
  renew(): Promise<Authorization | null>;
}

export interface Call {
  method: string;
  path: string;
  body?: string;
  contentType?: string;
  /** For the whole exchange, the body included. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** Called once the server has accepted the call. */
  onOpen?(): void;
  /** Takes the body as it arrives, in place of the result. */
  onText?(text: string): void;
}

type RequestOptions = Pick<HttpRequest, "connection" | "proxy" | "headers">;

interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
}

/** HTTP to one API server. Whatever goes wrong is a `Failure`. */
export class Transport {
  /** Whether the server has ever accepted a call. */
  reached = false;
  /** When any call or watch last found the server away. */
  private awayAt = -Infinity;

  constructor(readonly endpoint: Endpoint) {}

  async send(call: Call): Promise<string> {
    try {
      return await this.attempt(call);
    } catch (error) {
      // A server that throttles, or fails one call, is still there.
      if (isOutage(error) && ![429, 500].includes(statusOf(error) ?? 0)) this.awayAt = performance.now();
      throw error;
    }
  }

  /** Whether a call was refused so soon after an outage that the server may still be starting. */
  mayBeStarting(error: unknown): boolean {
    const isRefusal = [401, 403].includes(statusOf(error) ?? 0);
    return isRefusal && performance.now() < this.awayAt + MIN_REFUSAL_MS;
  }

  private async attempt(call: Call): Promise<string> {
    call.signal?.throwIfAborted();
    const authorization = await this.endpoint.authorize(call);
    let answer = await this.exchange(call, authorization.options);
    // The server did nothing with such a call, so even a write may be sent again.
    const renewed = answer.status === 401 && (await authorization.renew());
    if (renewed) answer = await this.exchange(call, renewed.options);
    const { status, headers, body } = answer;
    if (isAccepted(status)) return body;
    throw refusalOf(status, body, { server: this.endpoint.server, method: call.method, headers });
  }

  private async exchange(call: Call, options: RequestOptions): Promise<Answer> {
    const stop = new AbortController();
    const stopped = new Promise<never>((_, reject) => stop.signal.addEventListener("abort", reject));
    const cancel = whenDue(call.timeoutMs, call.signal, () => stop.abort());
    try {
      return await Promise.race([this.read(call, options, stop.signal), stopped]);
    } catch (error) {
      call.signal?.throwIfAborted();
      if (error instanceof Failure) throw error;
      const silence = stop.signal.aborted && {
        name: "ConnectionTimeout",
        message: `no answer from ${new URL(this.endpoint.server).host}`,
        code: "ETIMEDOUT",
        details: { waitedMs: Math.round(call.timeoutMs) },
      };
      throw unreachable(this.endpoint.server, silence || error);
    } finally {
      cancel();
    }
  }

  private async read(call: Call, options: RequestOptions, signal: AbortSignal): Promise<Answer> {
    const headers = {
      accept: "application/json, */*",
      ...(call.body && { "content-type": call.contentType ?? "application/json" }),
      ...options.headers,
    };
    const response = await send({
      ...options,
      url: new URL(this.endpoint.server + call.path),
      method: call.method,
      headers,
      // Not a string, which would make Node.js encode the headers as UTF-8 a second time.
      body: call.body === undefined ? undefined : Buffer.from(call.body),
      signal,
      redirect: (to, response) => keepsMethod(response, call.method) && this.endpoint.mayRedirectTo(to) && {},
    }).catch((error: unknown) => {
      throw unreachable(this.endpoint.server, error);
    });
    const status = response.statusCode ?? 0;
    const accepted = isAccepted(status);
    if (accepted) {
      this.reached = true;
      call.onOpen?.();
    }
    let body = "";
    for await (const text of response.setEncoding("utf8")) {
      if (accepted && call.onText) call.onText(text);
      else body += text;
    }
    return { status, headers: response.headers, body };
  }
}

function isAccepted(status: number): boolean {
  return status >= 200 && status < 300;
}

export function parseAnswer<T>(text: string, server: string): T {
  try {
    const value = JSON.parse(text);
    if (typeof value === "object" && value !== null) return value;
  } catch {
    // Reported below, with the text that shows it.
  }
  throw new Failure("ApiError", `the answer from ${server} is not the Kubernetes API's JSON`, {
    excerpt: text.slice(0, 300),
    hint: "check that this address is the API server, and not a proxy or a login page",
  });
}

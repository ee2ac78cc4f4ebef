import { request as httpRequest, type IncomingMessage, type RequestOptions } from "node:http";
import { request as httpsRequest } from "node:https";
import { urlToHttpOptions } from "node:url";
import { Failure } from "@failform/error-envelope";
import { whenDue } from "./pause.js";
import { isOutage, MIN_REFUSAL_MS, refusalOf, statusOf, unreachable } from "./refusal.js";

export interface Endpoint {
  server: string;
  /** The agent, certificates and headers for the next request. */
  authorize(): Promise<RequestOptions>;
  close(): void;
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

/** HTTP to one API server. Whatever goes wrong is a `Failure`. */
export class Transport {
  /** Whether the server has ever accepted a call. */
  reached = false;
  /** When any call or watch last met an outage. */
  private awayAt = -Infinity;

  constructor(readonly endpoint: Endpoint) {}

  async send(call: Call): Promise<string> {
    try {
      return await this.attempt(call);
    } catch (error) {
      if (isOutage(error)) this.awayAt = performance.now();
      throw error;
    }
  }

  /** Whether a call met an outage, or was refused by a server that may still be starting after one. */
  mayClear(error: unknown): boolean {
    const isRefusal = [401, 403].includes(statusOf(error) ?? 0);
    return isOutage(error) || (isRefusal && performance.now() < this.awayAt + MIN_REFUSAL_MS);
  }

  private async attempt(call: Call): Promise<string> {
    call.signal?.throwIfAborted();
    const stop = new AbortController();
    const stopped = new Promise<never>((_, reject) => stop.signal.addEventListener("abort", reject));
    const cancel = whenDue(call.timeoutMs, call.signal, () => stop.abort());
    let credentials: RequestOptions | undefined;
    try {
      credentials = await Promise.race([this.endpoint.authorize(), stopped]);
      return await Promise.race([this.exchange(call, credentials, stop.signal), stopped]);
    } catch (error) {
      call.signal?.throwIfAborted();
      if (error instanceof Failure) throw error;
      if (!credentials) {
        throw new Failure("CredentialsUnavailable", "the kubeconfig's credential plugin did not answer", {
          phase: "connect",
          hint: "it cannot prompt here; log in with kubectl first",
        });
      }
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

  private async exchange(call: Call, credentials: RequestOptions, signal: AbortSignal): Promise<string> {
    const response = await this.open(call, credentials, signal);
    const status = response.statusCode ?? 0;
    const accepted = status >= 200 && status < 300;
    if (accepted) {
      this.reached = true;
      call.onOpen?.();
    }
    let body = "";
    for await (const text of response.setEncoding("utf8")) {
      if (accepted && call.onText) call.onText(text);
      else body += text;
    }
    if (!accepted) throw refusalOf(status, body, { ...call, server: this.endpoint.server });
    return body;
  }

  private async open(call: Call, credentials: RequestOptions, signal: AbortSignal): Promise<IncomingMessage> {
    const url = new URL(this.endpoint.server);
    const content = call.body && {
      "content-type": call.contentType ?? "application/json",
      "content-length": Buffer.byteLength(call.body),
    };
    const request = (url.protocol === "https:" ? httpsRequest : httpRequest)({
      ...urlToHttpOptions(url),
      ...credentials,
      method: call.method,
      path: url.pathname.replace(/\/$/, "") + call.path,
      headers: {
        accept: "application/json, */*",
        "user-agent": "failform",
        ...content,
        ...credentials.headers,
      },
    });
    // Not the `signal` option, which stays on a kept-alive socket after its request.
    signal.addEventListener("abort", () => request.destroy());
    if (signal.aborted) request.destroy();
    try {
      return await new Promise((resolve, reject) => {
        request.on("response", resolve).on("error", reject).end(call.body);
      });
    } catch (error) {
      // The server may have closed an idle connection just as we took it.
      if (request.reusedSocket && call.method === "GET" && !signal.aborted)
        return this.open(call, credentials, signal);
      throw error;
    }
  }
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

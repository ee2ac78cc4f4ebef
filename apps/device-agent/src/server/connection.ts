import { existsSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { json, text } from "node:stream/consumers";
import { readDocument } from "@failform/cli-kit/files";
import { Failure } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import { z } from "zod";
import { failures } from "../failures/table.js";
import { callServer, jsonRequest, type Request, unreachable } from "./http.js";

const tokenFileSchema = z.looseObject({ refresh_token: z.string().min(1, "must not be empty") });
const tokenSchema = z.object({ access_token: z.string() });

/** Requests to a Testflinger server, with its token and cookies. Any status above 299 is a failure. */
export class Connection {
  private token?: string;
  private readonly cookies = new Map<string, string>();

  constructor(
    readonly url: string,
    private readonly tokenFile: string,
  ) {}

  async request(path: string, request: Request = {}): Promise<IncomingMessage> {
    const hadToken = this.token !== undefined;
    this.token ??= await this.refresh(request.signal);
    const headers = {
      ...request.headers,
      ...(this.token && { authorization: `Bearer ${this.token}` }),
      ...(this.cookies.size > 0 && { cookie: [...this.cookies.values()].join("; ") }),
    };
    const response = await callServer(this.urlOf(path), { ...request, headers });
    for (const cookie of response.headers["set-cookie"] ?? []) {
      this.cookies.set(cookie.replace(/=.*/, ""), cookie.replace(/;.*/, ""));
    }
    if (response.statusCode !== 401 || !hadToken) return this.accepted(path, response);
    response.resume();
    this.token = undefined;
    return this.request(path, request);
  }

  async post(path: string, value: unknown, signal?: AbortSignal): Promise<void> {
    (await this.request(path, jsonRequest(value, signal))).resume();
  }

  /** Undefined when the server has nothing. */
  async get<T>(path: string, schema: z.ZodType<T>, signal?: AbortSignal): Promise<T | undefined> {
    return this.read(path, await this.request(path, { signal }), schema);
  }

  private async read<T>(
    path: string,
    response: IncomingMessage,
    schema: z.ZodType<T>,
  ): Promise<T | undefined> {
    if (response.statusCode === 204) return void response.resume();
    try {
      return schema.parse(await json(response));
    } catch (cause) {
      if (!response.complete) throw unreachable(this.urlOf(path), cause);
      throw failures.error("ServerReplyInvalid", `the reply to /v1${path} is not Testflinger's`, {
        cause,
        hint: "check the agent's server_address",
      });
    }
  }

  private async refresh(signal?: AbortSignal): Promise<string | undefined> {
    const refreshToken = await readRefreshToken(this.tokenFile);
    if (!refreshToken) return undefined;
    const path = "/oauth2/refresh";
    const response = await callServer(this.urlOf(path), jsonRequest({ refresh_token: refreshToken }, signal));
    await this.accepted(path, response).catch((cause: unknown) => {
      const isRefusal = (response.statusCode ?? 0) < 500;
      throw failures.error("TokenRefreshFailed", "cannot get an access token", {
        cause,
        hint: isRefusal ? `put a valid refresh token in ${this.tokenFile}` : undefined,
      });
    });
    return (await this.read(path, response, tokenSchema))?.access_token;
  }

  private async accepted(path: string, response: IncomingMessage): Promise<IncomingMessage> {
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    const reason = shorten((await text(response).catch(() => "")).replace(/\s+/g, " ").trim(), 300);
    const needsRole = (status === 401 || status === 403) && !path.endsWith("/events");
    const hint = `${this.tokenFile} must hold the refresh token of a client whose role is agent`;
    const message = `the server answered ${status} to /v1${path}${reason && `: ${reason}`}`;
    throw failures.error("ServerRefused", message, {
      retryable: status >= 500 || status === 408 || status === 429,
      hint: needsRole ? hint : undefined,
      details: { status, url: this.urlOf("").origin },
    });
  }

  private urlOf(path: string): URL {
    return new URL(`/v1${path}`, this.url);
  }
}

/** Read for each refresh, since labs renew the file under a running agent. Without one it is anonymous. */
export async function readRefreshToken(path: string): Promise<string | undefined> {
  return existsSync(path) ? (await readDocument(path)).parse(tokenFileSchema).refresh_token : undefined;
}

/** The status that the server refused a request with. */
export function statusOf(error: unknown): number | undefined {
  return error instanceof Failure && failures.is(error, "ServerRefused")
    ? Number(error.details?.status)
    : undefined;
}

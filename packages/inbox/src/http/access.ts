import { hash, timingSafeEqual } from "node:crypto";
import { isLoopback } from "@failform/runtime/loopback";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Refusal } from "../ingest/parts.js";
import type { InboxOptions } from "../options.js";
import { refuse } from "./problem.js";

export type Guard = (request: FastifyRequest, reply: FastifyReply) => Promise<FastifyReply | undefined>;
/** A send token can do all that a browser token can. */
export type Role = "send" | "read" | "browser";

/** Who may send, and who may read. */
export class Access {
  /** Every token, to be masked wherever it shows. */
  readonly secrets: string[] = [];
  private readonly digests?: Record<Role, Buffer[]>;
  /** In the order of the read tokens. */
  private readonly names: (string | undefined)[] = [];

  constructor(private readonly tokens: InboxOptions["tokens"]) {
    if (typeof tokens !== "object") return;
    const { send, browser = [] } = tokens;
    const read = tokens.read.map((one) => (typeof one === "string" ? one : one.token));
    this.names = tokens.read.map((one) => (typeof one === "string" ? undefined : one.name));
    this.secrets = [...send, ...read, ...browser];
    this.digests = {
      send: send.map(digest),
      read: read.map(digest),
      browser: [...send, ...browser].map(digest),
    };
  }

  /** A hook that lets through only those who may act in this role. It runs before the body is read. */
  guard(role: Role): Guard {
    return async (request, reply) => {
      // Another site's page can reach loopback through a browser, so where it connects from is not enough.
      const isStranger = !this.tokens && isFromOtherSite(request);
      const refusal = isStranger ? NOT_LOCAL : this.check(request, role, bearerToken(request));
      return refusal && refuse(reply, refusal.status, refusal.detail);
    };
  }

  /** That of the read token that it has. */
  nameOf(request: FastifyRequest): string | undefined {
    const given = digest(bearerToken(request) ?? "");
    return this.names.find((name, index) => name && this.digests?.read[index]?.equals(given));
  }

  /** Why this request may not act in this role, whichever site's page made it. */
  check({ socket, hostname }: FastifyRequest, role: Role, token = ""): Refusal | undefined {
    if (this.tokens === "none") return undefined;
    if (!this.digests)
      return isLoopback(socket.remoteAddress ?? "") && isLoopback(hostname) ? undefined : NOT_LOCAL;
    const given = digest(token);
    const isAmong = (known: Buffer[]): boolean => known.some((one) => timingSafeEqual(one, given));
    if (isAmong(this.digests[role])) return undefined;
    const needed = `this needs a ${role === "read" ? role : "send"} token`;
    if (Object.values(this.digests).some(isAmong))
      return { status: 403, detail: `${needed}, and that is the other kind` };
    return { status: 401, detail: `${needed}, as a bearer token` };
  }
}

const NOT_LOCAL = { status: 403, detail: "without tokens, the inbox serves only its own machine" };

export function bearerToken({ headers }: FastifyRequest): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
}

export function isFromOtherSite({ headers: { origin }, host }: FastifyRequest): boolean {
  return origin !== undefined && !origin.endsWith(`://${host}`);
}

function digest(token: string): Buffer {
  return hash("sha256", token, "buffer");
}

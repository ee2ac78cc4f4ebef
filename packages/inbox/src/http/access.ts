import { hash, timingSafeEqual } from "node:crypto";
import { isLoopback } from "@failform/runtime/loopback";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { InboxOptions } from "../options.js";
import { refuse } from "./problem.js";

export type Guard = (request: FastifyRequest, reply: FastifyReply) => Promise<FastifyReply | undefined>;

/** A hook that lets through only those who may act in this role. It runs before the body is read. */
export function guard(tokens: InboxOptions["tokens"], role: "send" | "read"): Guard {
  if (tokens === "none") return async () => undefined;
  if (!tokens) {
    return async (request, reply) =>
      isLocal(request)
        ? undefined
        : refuse(reply, 403, "without tokens, the inbox serves only its own machine");
  }
  const own = tokens[role].map(digest);
  const all = [...tokens.send, ...tokens.read].map(digest);
  return async (request, reply) => {
    const given = digest(/^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "");
    const isAmong = (known: Buffer[]): boolean => known.some((token) => timingSafeEqual(token, given));
    if (isAmong(own)) return undefined;
    if (isAmong(all)) return refuse(reply, 403, `this needs a ${role} token, and that is the other kind`);
    reply.header("www-authenticate", "Bearer");
    return refuse(reply, 401, `this needs a ${role} token, as a bearer token`);
  };
}

/** Another site's page can reach loopback through a browser, so where it connects from is not enough. */
function isLocal({ socket, headers, hostname, host }: FastifyRequest): boolean {
  return (
    isLoopback(socket.remoteAddress ?? "") &&
    isLoopback(hostname) &&
    (headers.origin === undefined || headers.origin.endsWith(`://${host}`))
  );
}

function digest(token: string): Buffer {
  return hash("sha256", token, "buffer");
}

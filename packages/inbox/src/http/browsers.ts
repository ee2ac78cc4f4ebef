// Which sites' pages may send. No other route answers with these headers, so none of them can read.
import type { FastifyReply, FastifyRequest } from "fastify";
import { type Guard, isFromOtherSite } from "./access.js";
import { refuse } from "./problem.js";

export function guardOrigins(origins: readonly string[]): Guard {
  const allowed = new Set(origins.map(asBrowsersSay));
  return async (request, reply) => {
    if (!isFromOtherSite(request)) return undefined;
    const { origin = "" } = request.headers;
    if (!allowed.has("*") && !allowed.has(origin))
      return refuse(reply, 403, `pages of ${origin} may not send here; allow them with --allow-origin`);
    reply.headers({
      "access-control-allow-origin": origin,
      // An SDK backs off only if it may see these.
      "access-control-expose-headers": "retry-after, x-sentry-rate-limits, x-sentry-error",
      vary: "origin",
    });
    return undefined;
  };
}

/** In lower case, and without a slash or the usual port. */
function asBrowsersSay(origin: string): string {
  if (origin === "*") return origin;
  const { protocol, host } = new URL(origin);
  return `${protocol}//${host}`;
}

export async function answerPreflight(
  { headers }: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply> {
  return reply
    .code(204)
    .headers({
      "access-control-allow-methods": "POST",
      // Tracing libraries add headers of their own to every request of a page.
      "access-control-allow-headers": headers["access-control-request-headers"] ?? "",
      "access-control-max-age": "3600",
    })
    .send();
}

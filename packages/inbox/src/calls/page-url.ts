import { hostname } from "node:os";
import { Server as TlsServer } from "node:tls";
import type { FastifyInstance } from "fastify";

const ANY_ADDRESS = ["0.0.0.0", "::"];

/** Where calls link to, ending in a slash. Never from a request's Host, which a sender chooses. */
export function pageUrlOf(
  { server, prefix }: FastifyInstance,
  publicUrl: string | undefined,
): string | undefined {
  if (publicUrl) return new URL(publicUrl).href.replace(/\/?$/, "/");
  const bound = server.address();
  if (typeof bound !== "object" || !bound) return undefined;
  const { address, port } = bound;
  const host = ANY_ADDRESS.includes(address) ? hostname() : address;
  const scheme = server instanceof TlsServer ? "https" : "http";
  return `${scheme}://${host.includes(":") ? `[${host}]` : host}:${port}${prefix}`.replace(/\/?$/, "/");
}

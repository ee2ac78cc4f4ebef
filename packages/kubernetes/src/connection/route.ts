import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { toEnvelope } from "@failform/error-envelope";
import { parseProxy, proxyFor } from "@failform/runtime/http/proxy";
import type { ProxySetting } from "@failform/runtime/http/route";
import { type Access, invalidConfig } from "./access.js";
import { secureContextOf, systemAuthorities } from "./trust.js";

// `timeout` closes idle connections before a network change can leave them dead in the pool.
const POOL = { keepAlive: true, keepAliveMsecs: 15_000, timeout: 4000 };

export function poolFor(server: URL): HttpAgent {
  return server.protocol === "https:" ? new HttpsAgent(POOL) : new HttpAgent(POOL);
}

/** The kubeconfig's proxy, or else the environment's. As in kubectl, it is trusted as the server is. */
export function proxyTo(
  server: URL,
  { cluster, source }: Access,
  authorities: string[],
): ProxySetting | undefined {
  let url: URL | undefined;
  try {
    url = cluster.proxyUrl ? parseProxy(cluster.proxyUrl, `${source}: proxy-url`) : proxyFor(server);
  } catch (error) {
    const cause = toEnvelope(error, { stack: false });
    if (cluster.proxyUrl) throw invalidConfig(cause.message, { hint: cause.hint });
    // A wrong variable is the same cause here as wherever else it shows.
    throw invalidConfig(`the proxy for ${server.origin} cannot be used`, { cause });
  }
  if (url?.protocol !== "https:") return url && { url };
  const secureContext = secureContextOf([...authorities, ...systemAuthorities()]);
  return { url, tls: { secureContext, rejectUnauthorized: !cluster.insecure } };
}

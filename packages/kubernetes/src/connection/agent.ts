import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { type Access, invalidConfig } from "./access.js";
import { secureContextOf, systemAuthorities } from "./trust.js";

// `timeout` closes idle connections before a network change can leave them dead in the pool.
const POOL = { keepAlive: true, keepAliveMsecs: 15_000, timeout: 4000 };

/** What opens connections to `server`. A proxy's library is loaded only when there is a proxy. */
export async function agentFor(server: URL, access: Access, authorities: string[]): Promise<HttpAgent> {
  const { proxyUrl, insecure } = access.cluster;
  if (!proxyUrl) return server.protocol === "https:" ? new HttpsAgent(POOL) : new HttpAgent(POOL);

  if (!/^(?:https?|socks(?:4a?|5h?)?):\/\//i.test(proxyUrl) || !URL.canParse(proxyUrl))
    throw invalidConfig(`${access.source}: proxy-url is not an http, https or socks5 URL`);
  if (/^socks/i.test(proxyUrl)) {
    const { SocksProxyAgent } = await import("socks-proxy-agent");
    // kubectl has the proxy resolve the server's name, which is often known only on its side.
    return new SocksProxyAgent(proxyUrl.replace(/^socks5:/i, "socks5h:"));
  }
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  if (/^http:/i.test(proxyUrl)) return new HttpsProxyAgent(proxyUrl);
  const secureContext = secureContextOf([...authorities, ...systemAuthorities()]);
  return new HttpsProxyAgent(proxyUrl, { secureContext, rejectUnauthorized: !insecure });
}

import type { Agent } from "node:http";
import type { RequestOptions } from "node:https";
import { isIP } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import type { ConnectionOptions } from "node:tls";
import { urlToHttpOptions } from "node:url";

export interface ProxySetting {
  url: URL;
  /** Whom to trust for an `https:` proxy's own certificate. */
  tls?: ConnectionOptions;
}

/** Node's options for a request to `url`, straight or through a proxy, whose library is loaded only then. */
export async function routeTo(
  url: URL,
  given: RequestOptions,
  proxy: ProxySetting | undefined,
  signal: AbortSignal,
): Promise<RequestOptions> {
  if (!/^https?:$/.test(url.protocol)) throw new Error(`${url.protocol} is not HTTP or HTTPS`);
  const options = { ...addressOf(url), auth: loginOf(url), ...given };
  if (url.protocol === "https:" && (proxy || given.servername))
    Object.assign(options, await identityOf(options));
  if (!proxy) return options;
  if (proxy.url.protocol.startsWith("socks")) return { ...options, agent: await socksAgent(proxy.url) };

  const login = loginOf(proxy.url);
  const headers = login ? { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` } : {};
  if (url.protocol === "https:") {
    const { HttpsProxyAgent } = await import("https-proxy-agent");
    // Without the signal, a proxy that never answers would hold its socket, and so the process, open.
    return { ...options, agent: new HttpsProxyAgent(proxy.url.origin, { ...proxy.tls, headers, signal }) };
  }
  // Plain HTTP is not tunnelled, which most proxies allow to port 443 alone: the proxy is asked for the whole URL.
  const { hostname, ...address } = addressOf(proxy.url);
  return {
    ...address,
    ...proxy.tls,
    hostname,
    servername: hostname && !isIP(hostname) ? hostname : "",
    agent: false,
    method: options.method,
    auth: options.auth,
    path: url.origin + url.pathname + url.search,
    headers: { host: url.host, ...options.headers, ...headers },
  };
}

function addressOf(url: URL): RequestOptions {
  const { protocol, hostname, port } = urlToHttpOptions(new URL(url.origin));
  return { protocol, hostname, port, path: url.pathname + url.search };
}

/** Unlike Node's own reading, this lets a password hold a bare `%`. */
function loginOf({ username, password }: URL): string | undefined {
  return username || password ? percentDecode(`${username}:${password}`) : undefined;
}

/** In a tunnel, or for a `servername` that is an address, Node.js would check the certificate against another name. */
async function identityOf({
  servername,
  hostname,
  checkServerIdentity,
}: RequestOptions): Promise<RequestOptions> {
  const check = checkServerIdentity ?? (await import("node:tls")).checkServerIdentity;
  const name = servername || hostname || "";
  return {
    servername: isIP(name) ? "" : name,
    checkServerIdentity: (_, certificate) => check(name, certificate),
  };
}

async function socksAgent(proxy: URL): Promise<Agent> {
  const { SocksProxyAgent } = await import("socks-proxy-agent");
  // As kubectl has it, the proxy resolves the server's name, which is often known only on its side.
  const url = new URL(proxy.href.replace(/^socks5:/, "socks5h:"));
  // The library refuses a bare `%`.
  for (const part of ["username", "password"] as const)
    url[part] = encodeURIComponent(percentDecode(url[part]));
  return new SocksProxyAgent(url);
}

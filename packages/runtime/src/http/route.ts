import type { Agent, ClientRequest } from "node:http";
import type { RequestOptions } from "node:https";
import { isIP } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import type { ConnectionOptions } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { failures } from "../failures/table.js";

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

/** Calls `fail` with what the proxy did wrong, which would otherwise read as the server's doing. */
export function watchProxy(
  request: ClientRequest,
  { url }: ProxySetting,
  fail: (error: unknown) => void,
): void {
  const where = `the proxy at ${url.host}`;
  let isThrough = false;
  request.on("proxyConnect", ({ statusCode: status }: { statusCode: number }) => {
    isThrough = status === 200;
    if (isThrough) return;
    const hint = status === 407 ? "put its user and password in its URL" : BYPASS;
    const facts = { retryable: status >= 500 || status === 429, hint, details: { status } };
    fail(failures.error("ProxyRefused", `${where} answered ${status}`, facts));
  });
  request.on("socket", (socket) => {
    if (socket.connecting) socket.once("connect", () => (isThrough = true));
    else isThrough = true;
  });
  request.on("error", ({ code, message }: NodeJS.ErrnoException) => {
    if (isThrough) return;
    const facts = { retryable: true, hint: BYPASS, details: { reason: code } };
    fail(failures.error("ProxyUnreachable", `${where} failed: ${message || code}`, facts));
  });
}

const BYPASS = "if this server is to be reached directly, add it to NO_PROXY";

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
  return new SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"));
}

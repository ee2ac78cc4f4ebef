import { BlockList, isIP } from "node:net";
import { failures } from "../failures/table.js";
import { isLoopback } from "../loopback.js";

const SCHEMES = /^(?:https?|socks(?:4a?|5h?)?):$/;

/** The proxy that the environment names for a URL, by the rules of docs/proxies.md. */
export function proxyFor(url: URL, environment = process.env): URL | undefined {
  const nameOf = (lowerCase: string): string =>
    environment[lowerCase] ? lowerCase : lowerCase.toUpperCase();
  const variable = nameOf(`${url.protocol.slice(0, -1)}_proxy`);
  const proxy = environment[variable]?.trim();
  if (!proxy || isLoopback(url.hostname)) return undefined;
  const exemptions = (environment[nameOf("no_proxy")] ?? "").toLowerCase().split(/[\s,]+/);
  return exemptions.some((entry) => exempts(entry, url)) ? undefined : parseProxy(proxy, variable);
}

/** `setting` names where it came from. The text is never quoted, as it may hold a password. */
export function parseProxy(text: string, setting: string): URL {
  const address = text.includes("://") ? text : `http://${text}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  // A bare # / or ? in a password ends the host early, and a part of the password would be shown as that host.
  const isLoginCut = url && `${url.pathname}${url.search}${url.hash}`.includes("@");
  if (url?.hostname && SCHEMES.test(url.protocol) && !isLoginCut) return url;
  throw failures.error("InvalidProxy", `${setting} is not an http, https or socks5 URL`, {
    hint: "write it as http://HOST:PORT, and percent-encode any # / ? or @ in its password",
  });
}

function exempts(entry: string, url: URL): boolean {
  if (entry === "*") return true;
  const [, name = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const host = bare(url.hostname);
  if (isIP(host)) return isInRange(host, bare(name));
  const domain = bare(name).replace(/^\*?\./, "");
  return domain !== "" && `.${host}`.endsWith(`.${domain}`);
}

/** `range` is one address, or CIDR notation. */
function isInRange(address: string, range: string): boolean {
  const [, network = "", prefix] = /^([^/]*)(?:\/(\d+))?$/.exec(range) ?? [];
  const [family, bits] = isIP(address) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  if (isIP(network) !== isIP(address) || Number(prefix) > bits) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(prefix ?? bits), family);
  return list.check(address, family);
}

/** Without an IPv6 address's brackets, or a name's last dot. */
function bare(host: string): string {
  return host.replace(/^\[|[\].]$/g, "");
}

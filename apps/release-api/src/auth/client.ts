import { isIP } from "node:net";
import type { FastifyRequest } from "fastify";
import ipaddr from "ipaddr.js";

/** Where a request comes from. */
export interface Client {
  /** What it cannot forge: its IPv4 address, or its IPv6 /64, as a machine may use any address in that. */
  network: string;
  /** The IPv6 /48, which one customer may hold whole. */
  site: string | undefined;
  /**
   * The network, and the client behind it if it says that it is a proxy. That is only a claim, so it tells
   * apart clients that have logged in, and earns nobody else more guesses.
   */
  place: string;
}

export function clientOf({ ip, socket, headers }: Pick<FastifyRequest, "ip" | "socket" | "headers">): Client {
  const peer = socket.remoteAddress;
  const address = parse(ip) ?? parse(peer);
  const network = address ? networkOf(address) : "unknown";
  const claimed = ip === peer ? parse(String(headers["x-forwarded-for"]).split(",").at(-1)) : undefined;
  return {
    network,
    site: address instanceof ipaddr.IPv6 ? prefixOf(address, 48) : undefined,
    place: claimed ? `${network} for ${networkOf(claimed)}` : network,
  };
}

/** Some proxies add the client's port. A server that listens on `::` sees IPv4 addresses mapped into IPv6. */
function parse(text = ""): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  const bare = text
    .trim()
    .replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, "$1$2")
    .replace(/%.*/, "");
  return isIP(bare) ? ipaddr.process(bare) : undefined;
}

function networkOf(address: ipaddr.IPv4 | ipaddr.IPv6): string {
  return address instanceof ipaddr.IPv6 ? prefixOf(address, 64) : address.toString();
}

function prefixOf(address: ipaddr.IPv6, bits: number): string {
  return `${ipaddr.IPv6.networkAddressFromCIDR(`${address}/${bits}`)}/${bits}`;
}

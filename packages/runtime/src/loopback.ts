import { BlockList, isIP } from "node:net";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

/** Whether a host name or an address, bare or in brackets, means this machine. Nothing is looked up. */
export function isLoopback(host: string): boolean {
  const name = host.replace(/^\[|\]$/g, "").toLowerCase();
  if (!isIP(name)) return /(?:^|\.)localhost\.?$/.test(name);
  return LOOPBACK.check(name, isIP(name) === 4 ? "ipv4" : "ipv6");
}

// Users name the registry, and the registry names further URLs. So where a request may go is checked on
// the addresses that are connected to, and nothing that comes back is shown to anyone.

import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import type { IncomingHttpHeaders } from "node:http";
import type { LookupFunction } from "node:net";
import { proxyFor } from "@failform/runtime/http/proxy";
import { readBody } from "@failform/runtime/http/read-body";
import { send } from "@failform/runtime/http/send";
import { isLoopback } from "@failform/runtime/loopback";
import { toText } from "@failform/runtime/text";
import { onAbort } from "@failform/runtime/timers";
import ipaddr from "ipaddr.js";

// What registries themselves allow a manifest.
const MAX_BYTES = 4 * 2 ** 20;

/** From the outermost. A registry can send the server to its own zone or one further out. */
const ZONES = ["public", "private", "loopback"] as const;
export type Zone = (typeof ZONES)[number];

const NEVER = ["unspecified", "broadcast", "multicast", "linkLocal"];
// Clouds' metadata services that are not link-local: AWS's, Google's and Alibaba's.
const METADATA = ["fd00:ec2::254", "fd20:ce::254", "100.100.100.200"];

export interface Answer {
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
  /** Where it came from. */
  zone: Zone;
}

interface RequestOptions {
  headers: Record<string, string>;
  /** The innermost zone that it may go to. */
  reach: Zone;
  signal: AbortSignal;
}

/** One GET, which follows no redirect. */
export async function request(url: URL, { headers, reach, signal }: RequestOptions): Promise<Answer> {
  const isPlain = url.protocol === "http:" && isLoopback(url.hostname);
  if (!isPlain && url.protocol !== "https:") throw new Error(`${url.protocol}//${url.host} is not HTTPS`);
  const mayReach = (address: string): boolean => {
    const zone = zoneOf(address);
    return (
      zone !== null && (isPlain ? zone === "loopback" : true) && ZONES.indexOf(zone) <= ZONES.indexOf(reach)
    );
  };
  const isProxied = proxyFor(url) !== undefined;
  const found = await addressesOf(url, isProxied, signal);
  const allowed = found.filter(({ address }) => mayReach(address));
  // A proxy chooses among the addresses itself, so all of them must do.
  if (isProxied ? allowed.length < found.length : allowed.length === 0)
    throw new Error(`${url.host} is at an address that this server does not ask for an image`);

  const connection = { agent: false, auth: null, lookup: lookUpAs(allowed) };
  const response = await send({ url, headers, signal, connection });
  const zone = isProxied
    ? zoneBehindProxy(allowed)
    : (zoneOf(response.socket.remoteAddress ?? "") ?? "public");
  const body = await readBody(response, MAX_BYTES);
  if (body.length > MAX_BYTES) throw new Error(`${url.host} sent more than 4 MiB`);
  return { url, status: response.statusCode ?? 0, headers: response.headers, body: toText(body), zone };
}

/** Null where no registry can be. */
export function zoneOf(address: string): Zone | null {
  if (!ipaddr.isValid(address)) return null;
  const parsed = ipaddr.process(address);
  const range = parsed.range();
  if (NEVER.includes(range) || METADATA.includes(parsed.toString())) return null;
  return range === "loopback" ? "loopback" : range === "unicast" ? "public" : "private";
}

/** Which address the proxy chose is not known, so the outermost counts. It is never this machine's loopback. */
function zoneBehindProxy(addresses: LookupAddress[]): Zone {
  const isPrivate = addresses.length > 0 && addresses.every(({ address }) => zoneOf(address) === "private");
  return isPrivate ? "private" : "public";
}

/** None for a name that only the proxy can look up. It then counts as public, and must still prove itself by TLS. */
function addressesOf({ hostname }: URL, isProxied: boolean, signal: AbortSignal): Promise<LookupAddress[]> {
  return new Promise((resolve, reject) => {
    const cancel = onAbort(signal, () => reject(signal.reason));
    lookup(hostname.replace(/^\[|\]$/g, ""), { all: true })
      .then(resolve, (error: unknown) => (isProxied ? resolve([]) : reject(error)))
      .finally(cancel);
  });
}

function lookUpAs(addresses: LookupAddress[]): LookupFunction {
  const [first] = addresses;
  return (_, { all }, done) =>
    all || !first ? done(null, addresses) : done(null, first.address, first.family);
}

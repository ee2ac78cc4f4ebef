// Users name the registry, and the registry names further URLs. So where a request may go is checked on
// the address that is connected to, and nothing that comes back is shown to anyone.

import { lookup } from "node:dns";
import http, { type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import https from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { isLoopback } from "@failform/runtime/loopback";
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
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
  /** Where it came from. */
  zone: Zone;
}

export interface RequestOptions {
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
  const refusal = new Error(`${url.host} is at an address that this server does not ask for an image`);
  const literal = url.hostname.replace(/^\[|\]$/g, "");
  if (isIP(literal) && !mayReach(literal)) throw refusal;

  const options = { headers, signal, agent: false, auth: null, lookup: lookUpOnly(mayReach, refusal) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const sent = (isPlain ? http : https).get(url, options, resolve).on("error", reject);
    // As when the answer is a switch of protocols, which is neither a response nor an error.
    sent.on("close", () => reject(new Error(`${url.host} closed the connection`)));
  });
  const zone = zoneOf(response.socket.remoteAddress ?? "") ?? "public";
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new Error(`${url.host} sent more than 4 MiB`);
    chunks.push(chunk);
  }
  return {
    status: response.statusCode ?? 0,
    headers: response.headers,
    body: `${Buffer.concat(chunks)}`,
    zone,
  };
}

/** Null where no registry can be. */
export function zoneOf(address: string): Zone | null {
  if (!ipaddr.isValid(address)) return null;
  const parsed = ipaddr.process(address);
  const range = parsed.range();
  if (NEVER.includes(range) || METADATA.includes(parsed.toString())) return null;
  return range === "loopback" ? "loopback" : range === "unicast" ? "public" : "private";
}

function lookUpOnly(mayReach: (address: string) => boolean, refusal: Error): LookupFunction {
  return (hostname, options, done) =>
    lookup(hostname, { ...options, all: true }, (error, found) => {
      const allowed = error ? [] : found.filter(({ address }) => mayReach(address));
      if (!allowed[0]) done(error ?? refusal, []);
      else if (options.all) done(null, allowed);
      else done(null, allowed[0].address, allowed[0].family);
    });
}

import type { Envelope } from "../envelope.js";

/** The codes of known causes that are one outage when they name one culprit: its stages, or its views. */
const OUTAGES = {
  "server down": [
    "ECONNREFUSED",
    "ECONNRESET",
    "EHOSTUNREACH",
    "CONNECTION_FAILED",
    "SERVER_CONNECTION_LOST",
    "SERVER_SHUTTING_DOWN",
    "SERVER_STARTING",
    "SSH_CONNECTION_CLOSED",
    "REGISTRY_UNREACHABLE",
  ],
  "server silent": ["ETIMEDOUT", "REGISTRY_TIMEOUT"],
  "server failing": ["SERVER_UNAVAILABLE", "REGISTRY_UNAVAILABLE"],
  "server full": ["TOO_MANY_CONNECTIONS"],
  "server out of memory": ["SERVER_OUT_OF_MEMORY"],
  "server read-only": ["SERVER_READ_ONLY"],
  "password rejected": ["PASSWORD_REJECTED"],
  "rate limited": ["RATE_LIMITED", "REGISTRY_RATE_LIMITED"],
  "access denied": ["REQUEST_DENIED", "DOWNLOAD_DENIED"],
  "name not resolved": ["ENOTFOUND", "EAI_AGAIN", "REGISTRY_NOT_RESOLVED"],
  // Some clients do not say what is wrong with it.
  "certificate refused": ["CERTIFICATE_EXPIRED", "CERTIFICATE_UNTRUSTED", "REGISTRY_TLS_ERROR"],
};

const OUTAGE_BY_CODE = new Map(
  Object.entries(OUTAGES).flatMap(([outage, codes]) => codes.map((code) => [code, outage])),
);

const NODE_NETWORK_ERROR = /^(?:connect|getaddrinfo) (E[A-Z_]+) (\S+?)(:\d+)?$/;

export function outageOf(code = ""): string | undefined {
  return OUTAGE_BY_CODE.get(code);
}

/** A certificate is for a name, and many clients leave out the port. */
export function culpritOf(outage: string | undefined, culprit: string): string {
  return outage === "certificate refused" ? culprit.replace(/(?<=\.[a-z]+):\d+$/, "") : culprit;
}

/** Node.js's own network errors need no catalogue, so `toEnvelope` alone gives them their fingerprint. */
export function nodeCulprit(message: string): Pick<Envelope, "code" | "culprit"> | undefined {
  const [, code, host, port = ""] = NODE_NETWORK_ERROR.exec(message) ?? [];
  return host && outageOf(code) ? { code, culprit: canonicalHost(host) + port } : undefined;
}

/**
 * One spelling for each host.
 *
 * @example
 * canonicalHost("[::1]"); // "localhost"
 */
export function canonicalHost(spelling: string): string {
  const host = spelling.toLowerCase().replace(/^\[?(?:::ffff:(?=\d+\.))?|[\].]$/g, "");
  if (host === "127.0.0.1" || host === "::1") return "localhost";
  return host.includes(":") ? `[${host}]` : host;
}

import { pattern } from "../../patterns.js";
import { rule } from "../built-in-rule.js";
import { STATED_REASON } from "../stated-reason.js";
import { DNS_FAILURE, NO_ROUTE, NO_SUCH_HOST, REFUSED, RESET, TIMEOUT } from "../wordings.js";

export const connectionTimeout = rule("ConnectionTimeout", {
  code: "ETIMEDOUT",
  match: TIMEOUT,
  message: "connection to {address} timed out",
  hint: "Nothing answered. The host is down or overloaded, or a firewall or network policy drops the traffic.",
});

export const connectionReset = rule("ConnectionReset", {
  code: "ECONNRESET",
  match: RESET,
  message: "connection to {address} was reset",
  hint: "The other end, or a proxy on the way, closed the connection. Look for a restart or a crash there at that time.",
});

export const serverUnavailable = rule("ServerUnavailable", {
  match:
    /50[234]:? \(? ?(?:Server Error: )?(?:Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out)|(?:returned error: |code E)50[234]/,
  message: "the server at {address} is unavailable",
  quotes: STATED_REASON,
  hint: "The server, or a proxy before it, is failing. Try again later, and check its status.",
});

// A cause of its own, or one broken route would hide the outage of the whole server.
export const serverError = rule("ServerUnavailable", {
  match: /500:? \(? ?(?:Server Error: )?Internal Server Error|returned error: 5\d\d|code E500/,
  unless: STATED_REASON,
  message: "the server at {address} answered with an error of its own",
  culprit: "{address}, answering 500",
  hint: "The server failed on the request. Its own log says why.",
});

export const explainedServerError = rule("ServerReportedError", {
  match: serverError.match,
  onlyWith: STATED_REASON,
  hint: "Go by the reason that the server gives. Some servers answer 500 to a request that can never succeed.",
});

export const rateLimited = rule("RateLimited", {
  match:
    /429:? \(?(?:Client Error: )?Too Many Requests|TooManyRequests(?:Exception|Error)?|returned error: 429|rate limit exceeded/i,
  // An account that is out of credit gets the same status.
  unless: /insufficient_quota|exceeded your current quota/,
  message: "the server at {address} is limiting the rate of requests",
  hint: "Wait before trying again, send fewer requests, or authenticate for a higher limit.",
});

const ONE_ADDRESS = /(?<![\d.])(?!0\.0\.0\.0|127\.0\.0\.1\b)(\d+(?:\.\d+){3})\b/;
export const LISTENING_AT = pattern`(?:${ONE_ADDRESS}["']?,? ?(?:port )?:?|[\d\] :]:|port |', )(\d{2,5})\b(?![.:]\d)`;
// sudo says so of the machine's own name, and carries on.
const OWN_NAME = /sudo: unable to resolve host/;

/** Network errors, in the words of Go, Node.js, Python, Java, Ruby, libpq, curl, ssh and apt. */
export const network = [
  rule("DnsUnavailable", {
    code: "EAI_AGAIN",
    match: DNS_FAILURE,
    unless: OWN_NAME,
    message: "the name server gave no answer for {host}",
    hint: "The name server failed or did not answer. Check /etc/resolv.conf and, in a cluster, the DNS pods.",
  }),
  rule("HostNotFound", {
    code: "ENOTFOUND",
    match: NO_SUCH_HOST,
    unless: OWN_NAME,
    message: "host {host} was not found in DNS",
    hint: "Check the name's spelling, and that it exists in the DNS that this machine uses. A new record can take time to appear.",
  }),
  rule("ConnectionRefused", {
    code: "ECONNREFUSED",
    match: REFUSED,
    // An MQTT broker that is listening, and refuses the client.
    unless: /refused[:,] (?:not authori[sz]ed|bad user ?name|identifier rejected|unacceptable protocol)/i,
    message: "connection to {address} was refused",
    hint: "Nothing is listening there. Check that the service is running, and that the host and port are right.",
  }),
  rule("HostUnreachable", {
    code: "EHOSTUNREACH",
    match: NO_ROUTE,
    message: "there is no route to {address}",
    hint: "Check that the host is powered on and on the network, and that routes and firewalls let this machine reach it.",
  }),
  connectionTimeout,
  connectionReset,
  rule("ProxyDenied", {
    match: [
      /CONNECT tunnel failed, response 40[37]|HTTP code 40[37] from proxy after CONNECT/,
      /Tunnel connection failed: 40[37]|407:? \(?Proxy Authentication Required/,
    ],
    hint: "The proxy refused, and the server was never asked. Check the proxy's login and allow list, and whether NO_PROXY should list the host.",
  }),
  serverUnavailable,
  serverError,
  rateLimited,
  rule("RequestTooLarge", {
    match:
      /(?:[Rr]eceived|[Ss]ent|trying to send) message (?:after decompression )?larger than max|gRPC message exceeds maximum size/,
    hint: "The message is over a gRPC limit, which is 4 MiB by default for the receiver. Send less at once, or raise that limit.",
  }),
  rule("RequestTooLarge", {
    match: /RPC failed; (?:HTTP|result=22, HTTP code =) 413/,
    hint: "The git server, or a proxy before it, limits the size of a request. Push over SSH or fewer commits at once, or raise its limit.",
  }),
  rule("RequestTooLarge", {
    match: /413:? \(?(?:Client Error: )?(?:Request Entity|Payload|Content) Too Large|returned error: 413/,
    hint: "The server, or a proxy before it, limits the size of a request. Send less, or raise the limit (in nginx, client_max_body_size).",
  }),
  rule("AddressInUse", {
    code: "EADDRINUSE",
    match: /address already in use|(?:WSA|UV_)?EADDRINUSE/i,
    names: LISTENING_AT,
    hint: "Another process holds the port. Find it with `ss -ltnp`, or choose another port.",
  }),
  rule("PermissionDenied", {
    code: "EACCES",
    match:
      /bind: permission denied|listen EACCES|bind\(\) to \S+ failed \(13|\(13\)Permission denied: AH00072/,
    // A socket's file has an owner and a mode like any other.
    unless: /\bunix\b|\.sock\b/,
    hint: "A port below 1024 needs root or the NET_BIND_SERVICE capability: choose a higher one. SELinux or Windows may also reserve a port.",
  }),
];

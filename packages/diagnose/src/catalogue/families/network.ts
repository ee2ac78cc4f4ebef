import { pattern } from "../../patterns.js";
import { rule } from "../built-in-rule.js";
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
  hint: "The server, or a proxy before it, is failing. Try again later, and check its status.",
});

// A cause of its own, or one broken route would hide the outage of the whole server.
export const serverError = rule("ServerUnavailable", {
  match: /500:? \(? ?(?:Server Error: )?Internal Server Error|returned error: 5\d\d|code E500/,
  message: "the server at {address} answered with an error of its own",
  culprit: "{address}, answering 500",
  hint: "The server failed on the request. Its own log says why.",
});

export const rateLimited = rule("RateLimited", {
  match:
    /429:? \(?(?:Client Error: )?Too Many Requests|TooManyRequests(?:Exception|Error)?|returned error: 429|rate limit exceeded/i,
  message: "the server at {address} is limiting the rate of requests",
  hint: "Wait before trying again, send fewer requests, or authenticate for a higher limit.",
});

const ONE_ADDRESS = /(?<![\d.])(?!0\.0\.0\.0|127\.0\.0\.1\b)(\d+(?:\.\d+){3})\b/;
// Any other word before it makes it another kind, such as a gift.
const OF_A_CONNECTION =
  /(?<!\b(?!(?:ssl|tls|x509|ca|root|server|peer|client|remote|the|its|error|failed|reason) )[a-z]+ )/i;
const CERTIFICATE = { culprit: "{address}", server: { port: "443" } };

/** Network errors, in the words of Go, Node.js, Python, Java, Ruby, libpq, curl, ssh and apt. */
export const network = [
  rule("DnsUnavailable", {
    code: "EAI_AGAIN",
    match: DNS_FAILURE,
    message: "the name server gave no answer for {host}",
    hint: "The name server failed or did not answer. Check /etc/resolv.conf and, in a cluster, the DNS pods.",
  }),
  rule("HostNotFound", {
    code: "ENOTFOUND",
    match: NO_SUCH_HOST,
    message: "host {host} was not found in DNS",
    hint: "Check the name's spelling, and that it exists in the DNS that this machine uses. A new record can take time to appear.",
  }),
  rule("ConnectionRefused", {
    code: "ECONNREFUSED",
    match: REFUSED,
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
  rule("CertificateExpired", {
    match: [
      pattern`${OF_A_CONNECTION}certificate (?:of \S+ )?(?:has expired|is not yet valid)`,
      /CERT_HAS_EXPIRED|CertificateExpiredException/i,
    ],
    message: "the certificate of {host} has expired or is not yet valid",
    ...CERTIFICATE,
    hint: "Renew the server's certificate. If it is in date, check this machine's clock.",
  }),
  rule("CertificateUntrusted", {
    match: {
      go: /x509: /i,
      openSsl: /certificate verify failed|self.signed certificates?/i,
      issuer: /unable to (?:get local issuer|verify the first) certificate/i,
      curl: /SSL certificate problem|no alternative certificate subject name/i,
      java: /PKIX path building failed|unable to find valid certification path/i,
      name: /does not match (?:target host name|certificate's altnames)|No (?:subject alternative|name matching)/i,
      apt: /certificate verification failed/i,
      wget: /certificate of \S+ (?:is not trusted|doesn't have a known issuer)|owner does not match hostname/i,
      pythonAndPhp: /hostname '[\w.:-]+' doesn't match|did not match expected (?:name|CN)/i,
    },
    message: "the certificate of {host} is not trusted",
    ...CERTIFICATE,
    hint: "Add the issuer's certificate to this machine's trust store, and check that the certificate names this host.",
  }),
  serverUnavailable,
  serverError,
  rateLimited,
  rule("AddressInUse", {
    code: "EADDRINUSE",
    match: /address already in use|(?:WSA|UV_)?EADDRINUSE|port is already allocated/i,
    names: pattern`(?:${ONE_ADDRESS}["']?,? ?(?:port )?:?|[\d\] :]:|port |', )(\d{2,5})\b(?![.:]\d)`,
    hint: "Another process holds the port. Find it with `ss -ltnp`, or choose another port.",
  }),
];

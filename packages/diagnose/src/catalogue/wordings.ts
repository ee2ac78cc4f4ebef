// Network faults, which the catalogue words one way for a registry and another for any other server.
import { anyOf } from "../patterns.js";

export const DNS_FAILURE = anyOf({
  system: /Temporary failure (?:in name resolution|resolving)|EAI_AGAIN/i,
  go: /server misbehaving|lookup \S+(?: on \S+)?: (?:(?:read|dial|write) (?:udp|tcp)[46]?|i\/o timeout)/i,
  curl: /Resolving timed out/i,
});
export const NO_SUCH_HOST = anyOf({
  go: /no such host|no suitable address found/i,
  system: /ENOTFOUND|Name or service not known|nodename nor servname|No address associated with hostname/i,
  curlAndApt: /(?:Could not|Couldn't|unable to) resolve (?:host(?:name)?|proxy|')/i,
  libpq: /could not translate host name/i,
  java: /UnknownHostException/i,
  mysql: /Unknown (?:MySQL )?server host/i,
  busybox: /wget: bad address/i,
});
export const REFUSED = anyOf({
  system: /connection ?refused(?:Error|Exception)?|(?:WSA|UV_)?ECONNREFUSED|actively refused/i,
  kubectlAndJdbc: /connection to (?:the server )?\S+ (?:was )?refused/i,
  curl: /Failed to connect to .*(?:Couldn't|Could not) connect to server/i,
  python: /Errno 111\] Connect call failed/i,
  socket:
    /(?:on socket \S+ failed|dial unix \S+ connect): no such file|connect ENOENT|server through socket/i,
});
export const NO_ROUTE = /no route to host|(?:network|host) is unreachable|(?:WSA|UV_)?E(?:HOST|NET)UNREACH/i;
export const TIMEOUT = anyOf({
  system: /connect(?:ion)?(?: to \S+)? timed out|(?:WSA|UV_)?ETIMEDOUT/i,
  go: /i\/o timeout|TLS handshake timeout|Client\.Timeout exceeded/i,
  node: /Connect Timeout Error/i,
  javaAndPython: /Read timed out|Http(?:Connect)?TimeoutException/i,
  curlAndLibpq: /curl: \(28\)|port \d+(?: failed)?: (?:Operation timed out|timeout expired)/i,
});
export const RESET = anyOf({
  system: /connection reset|(?:WSA|UV_)?ECONNRESET/i,
  node: /socket hang up/i,
  curl: /Empty reply from server/i,
  python: /Remote end closed connection/i,
  go: /(?:Get|Head|Post|Put) \S+: (?:unexpected )?EOF/i,
});

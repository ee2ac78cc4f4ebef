// Network faults, which the catalogue words one way for a registry and another for any other server.

export const DNS_FAILURE =
  /Temporary failure (?:in name resolution|resolving)|EAI_AGAIN|server misbehaving|lookup \S+(?: on \S+)?: (?:(?:read|dial|write) (?:udp|tcp)[46]?|i\/o timeout)|Resolving timed out/i;
export const NO_SUCH_HOST =
  /no such host|ENOTFOUND|Name or service not known|nodename nor servname|No address associated with hostname|(?:Could not|Couldn't|unable to) resolve (?:host(?:name)?|proxy|')|could not translate host name|UnknownHostException|wget: bad address/i;
export const REFUSED =
  /connection ?refused(?:Error|Exception)?|(?:WSA|UV_)?ECONNREFUSED|actively refused|connection to (?:the server )?\S+ (?:was )?refused|Failed to connect to .*(?:Couldn't|Could not) connect to server/i;
export const NO_ROUTE = /no route to host|(?:network|host) is unreachable|(?:WSA|UV_)?E(?:HOST|NET)UNREACH/i;
export const TIMEOUT =
  /i\/o timeout|connect(?:ion)?(?: to \S+)? timed out|(?:WSA|UV_)?ETIMEDOUT|TLS handshake timeout|Client\.Timeout exceeded|Connect Timeout Error|Read timed out|curl: \(28\)|port \d+(?: failed)?: (?:Operation timed out|timeout expired)/i;
export const RESET =
  /connection reset|(?:WSA|UV_)?ECONNRESET|socket hang up|Empty reply from server|Remote end closed connection|(?:Get|Head|Post|Put) \S+: (?:unexpected )?EOF/i;
export const BAD_CERTIFICATE =
  /x509: |certificate verify failed|SSL certificate problem|self.signed certificates?|unable to (?:get local issuer|verify the first) certificate|PKIX path building failed|no alternative certificate subject name|certificate verification failed/i;

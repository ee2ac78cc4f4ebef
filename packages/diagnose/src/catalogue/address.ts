const HOST = String.raw`(?<host>\[[\da-f:.]+\]|[\w.-]+)`;
const PORT = String.raw`(?<port>\d{1,5})\b`;

// The address that was dialled comes before a name, as most tools print nothing else.
const ADDRESS_PATTERNS = [
  `(?:dial (?:tcp|udp)[46]?|->) ?${HOST}:${PORT}`,
  `\\bE(?:CONN[A-Z]+|TIMEDOUT|(?:HOST|NET)UNREACH) (?<host>[\\w.:-]+):${PORT}`,
  `\\((?<host>[\\da-f:.]+)\\),? port ${PORT}`,
  `[ "']${HOST}["']?,? port[ =]${PORT}`,
  `\\(["'](?<host>[\\w.:-]+)["'], ${PORT}`,
  `/(?<host>[\\d.]{7,}):${PORT}`,
  `\\b(?:to|connect|with|server|host|at|address|refused:|connection:|upstream:) ["'(]?(?:\\w+://)?${HOST}:${PORT}`,
  `(?<scheme>\\b[a-z]+)://(?:[^\\s/@]*@)?${HOST}(?::${PORT})?`,
].map((source) => new RegExp(source, "i"));
const SOCKET = /(?:dial unix|ECONNREFUSED|on socket|unix:\/\/) ?"?(\/[\w./-]*\w)/;
const DEFAULT_PORTS: Record<string, string> = { http: "80", https: "443", ssh: "22" };

const NAME_PATTERNS = [
  `\\b(?:(?:ns)?lookup|ENOTFOUND|EAI_AGAIN|UnknownHostException:) ${HOST}(?=$|[: ](?!address))`,
  `\\b(?:resolve|resolving|translate)(?: host(?: ?name| address)?| proxy)?:? ["'‘]?${HOST}`,
  `(?:host=|bad address )'${HOST}`,
].map((source) => new RegExp(source, "i"));

/** The far end that `text` speaks of, spelled the same whichever tool wrote it: `host:port`, or a socket's path. */
export function addressIn(text: string): string | undefined {
  const { host, port, scheme = "" } = groupsOf(ADDRESS_PATTERNS, text);
  const number = port ?? DEFAULT_PORTS[scheme];
  return SOCKET.exec(text)?.[1] ?? (host && number ? `${canonicalHost(host)}:${number}` : undefined);
}

/** The name that was looked up, or else the host that was dialled. */
export function hostIn(text: string): string | undefined {
  const { host } = groupsOf([...NAME_PATTERNS, ...ADDRESS_PATTERNS], text);
  return host && canonicalHost(host);
}

function groupsOf(patterns: RegExp[], text: string): Partial<Record<string, string>> {
  return patterns.find((pattern) => pattern.test(text))?.exec(text)?.groups ?? {};
}

function canonicalHost(spelling: string): string {
  const host = spelling.toLowerCase().replace(/^\[|\]$|\.$/g, "");
  if (host === "127.0.0.1" || host === "::1") return "localhost";
  return host.includes(":") ? `[${host}]` : host;
}

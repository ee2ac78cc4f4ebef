// Every server that a level speaks of, spelled the same whichever tool wrote it.
import { canonicalHost } from "@failform/error-envelope/text";
import { remembering } from "@failform/runtime/remember";
import type { Clue } from "./clue.js";

export interface Server {
  /** Or the path of a socket. */
  host: string;
  port?: string;
  /** The port to assume, if nothing gives one. */
  usualPort?: string;
  /** It was named in an HTTP URL. */
  isWeb?: boolean;
}

const HOST = String.raw`(?<host>\[[\da-f:.]+\]|[\w.-]{1,253})`;
const PORT = String.raw`(?<port>\d{1,5})\b(?![.:]\d|->)`;
const IPV4 = String.raw`\d{1,3}(?:\.\d{1,3}){3}`;
const IP = String.raw`(?:${IPV4}|[\da-f]{0,4}:[\da-f:.]{2,40})`;
const START = String.raw`(?<![\w./@:-])`;
const NOT_A_FILE = String.raw`(?<!\.(?:[cm]?[jt]sx?|py|rb|go|java|rs|c|h|cc|cpp|cs|php|sh|json|ya?ml|sql|txt|log))`;
const DOTTED = String.raw`(?<host>(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,20}${NOT_A_FILE}|${IPV4}|localhost)`;

// The most trusted first: what was dialled, then what else has a port, then a URL.
const WITH_PORT = [
  `(?:dial (?:tcp|udp)[46]?|->) ?${HOST}:${PORT}`,
  `\\bE(?:CONN[A-Z]+|TIMEDOUT|(?:HOST|NET)UNREACH) (?<host>[\\w.:-]{1,253}):${PORT}`,
  `upstream: "(?<scheme>\\w+)://${HOST}:${PORT}`,
  // A name beside its address, as libpq, the JVM, wget and pgx write them. The address is found further down.
  `${START}${HOST}"? \\(${IP}\\),? port ${PORT}`,
  `${START}${HOST}/(?:\\[?${IP}\\]?|<unresolved>):${PORT}`,
  `\\(${HOST}\\)\\|${IP}\\|:${PORT}`,
  `:${PORT} \\((?=[a-z])${HOST}\\): `,
  `[(|](?<host>${IP})(?:\\),? port |\\|:)${PORT}`,
  `[ "'=]${HOST}["')]?[, (]{1,2}port[ =]${PORT}`,
  `[ "'](?<host>${IP})["']?,? port ${PORT}`,
  `\\(["'](?<host>[\\w.:-]{1,253})["'], ${PORT}`,
  `\\b(?:to|connect|with|server|host|at|on|reach|address|refused|connection|from):? ["'(\`]?${HOST}\`?${NOT_A_FILE}:\`?${PORT}`,
  `^(?:\\w+: )?${HOST}:${PORT} answered `,
  `(?<scheme>\\b[a-z]{2,12})://(?:[^\\s/@]{0,200}@)?${HOST}(?::${PORT})?`,
  `(?<![\\w.-])(?<host>${IPV4}|\\[${IP}\\]):${PORT}`,
  `${START}${DOTTED}:${PORT}`,
].map((source) => new RegExp(source, "gi"));
// A name in code, such as `pg.Pool`, is not all in lower case.
const WITHOUT_PORT = [
  `(?<scheme>MySQL) server on '${HOST}'`,
  `(?:server on|server at|[Hh]ost(?: ?name)?:?) ["']${HOST}["']`,
  `(?:not valid for|certificate of|name matching|hostname|expected name) ["'‘\`]?${DOTTED}`,
  `\\bhost=["']?${HOST}`,
  `\\b(?:to|from|at|on|with|[Hh]ost:?|server|call(?:ing)?|reach) ["']?${DOTTED}(?![\\w(/-]|\\.\\w)`,
].map((source) => new RegExp(source, "g"));
const WORDINGS = [...WITH_PORT, ...WITHOUT_PORT];
// Each of those has one of these, and most texts have none.
const MAY_NAME_SERVER = /\S[.:]\S|host|port|server|socket|unix|connect E|', \d|", \d/i;
// It names no server, and is what most often differs between the reports of one outage.
const URL_PATH = /(\bhttps?:\/\/[^\s/]{1,300})\/[^\s"')]*/g;
const SOCKET =
  /(?:(?:dial unix|connect E[A-Z]+|(?:on|through) socket|unix:\/\/) ?["']?|[ (>'"](?=[\w./-]{1,200}\.sock\b))(\/[\w./-]*\w)/;
// PostgreSQL's is named for the port that the same server listens on.
const POSTGRES_SOCKET = /\.s\.PGSQL\.(\d+)$/;
const DEFAULT_PORTS = new Map(
  Object.entries({
    http: 80,
    https: 443,
    ssh: 22,
    postgres: 5432,
    postgresql: 5432,
    mysql: 3306,
    redis: 6379,
  }),
);

// In a server's own log, the far end is a client, at a port that its system picked.
const FIRST_PICKED_PORT = 32_768;
const BEFORE_FAR_END = /(?::(\d+)->|\b(?:from|by|client):? \/?)$/;
// The kubelet's probe asks each replica at its own address, which Failform writes so.
const NO_SERVER = ["pod_ip", "0.0.0.0"];

const URL_DETAILS = ["url", "uri", "endpoint", "baseURL"];
const HOST_DETAILS = ["address", "host", "server", "upstream", "peer"];
// Another program's arguments may name a server that has nothing to do with its failure.
const CLIENT = /(?:^|[\s/'])(?:curl|wget|git|psql|pg_\w+|mysql\w*|mariadb[\w-]*|redis-cli) /;
const HOST_FLAG = /\s(?:-h ?|--host[= ])'?([\w.:/-]+)/;
const PORT_FLAG = /\s(?:-[pP] ?|--port[= ])(\d{1,5})\b/;

// A hostile text may name hundreds.
const MAX_SERVERS = 20;

const recentlyFound = remembering(findInText);

/** The likeliest to be the one that failed comes first. */
export function serversIn({ text, details = {} }: Clue): Server[] {
  const said = inText(text);
  // Details may be about the sender itself, or the request that it was serving. A URL may be a manual's.
  const dialled = said.filter(({ port, isWeb }) => port && !isWeb);
  const all = [...dialled, ...inDetails(details), ...said, ...inCommand(String(details.command ?? ""))];
  return all.filter(({ host }) => !NO_SERVER.includes(host));
}

export function addressOf({ host, port }: Server): string {
  return port ? `${host}:${port}` : host;
}

function inText(text: string): Server[] {
  return MAY_NAME_SERVER.test(text) ? recentlyFound(text.replace(URL_PATH, "$1")) : [];
}

function findInText(text: string): Server[] {
  const socket = SOCKET.exec(text)?.[1];
  const servers = socket ? [serverAt(socket)] : [];
  // `matchAll` copies its pattern, which takes longer than most searches.
  for (const pattern of WORDINGS.filter((each) => text.search(each) >= 0)) {
    for (const match of text.matchAll(pattern)) {
      const { host = "", port, scheme = "" } = match.groups ?? {};
      if (scheme === "file" || scheme === "docker" || isClient(match)) continue;
      const usualPort = DEFAULT_PORTS.get(scheme.toLowerCase())?.toString();
      const isWeb = /^https?$/.test(scheme);
      const server = {
        host: canonicalHost(host),
        port: port ?? (isWeb ? usualPort : undefined),
        usualPort,
        isWeb,
      };
      if (servers.push(server) === MAX_SERVERS) return servers;
    }
  }
  return servers;
}

function isClient({ 0: words, index, input, groups }: RegExpExecArray): boolean {
  const { host = "", port } = groups ?? {};
  const start = index + words.indexOf(host);
  const before = BEFORE_FAR_END.exec(input.slice(Math.max(start - 12, 0), start));
  if (!before || !/^[\d[]/.test(host)) return false;
  return !(Number(port) < FIRST_PICKED_PORT) && !(Number(before[1]) >= FIRST_PICKED_PORT);
}

function* inDetails(details: NonNullable<Clue["details"]>): Generator<Server> {
  const port = /^\d{1,5}$/.exec(String(details.port))?.[0];
  // A logger's `hostname` is its own machine's.
  for (const key of [...HOST_DETAILS, ...(port ? ["hostname"] : []), ...URL_DETAILS]) {
    const value = details[key];
    if (typeof value !== "string") continue;
    if (value.includes("://")) yield* inText(value.slice(0, 300));
    else if (HOST_DETAILS.includes(key) || key === "hostname") {
      if (/^[\w.:/[\]-]{1,253}$/.test(value)) yield serverAt(value, port);
    }
  }
}

function inCommand(command: string): Server[] {
  if (!CLIENT.test(command)) return [];
  const host = /\bcurl |\bwget /.test(command) ? undefined : HOST_FLAG.exec(command)?.[1];
  if (host) return [serverAt(host, PORT_FLAG.exec(command)?.[1])];
  const servers = inText(command.slice(0, 1000));
  const withPort = servers.filter(({ port }) => port);
  // A script may call several.
  return new Set(withPort.map(addressOf)).size > 1 ? [] : servers;
}

/** `spelling` is a host, which may have its port, or a socket's path. */
export function serverAt(spelling: string, port?: string): Server {
  if (spelling.startsWith("/")) {
    const own = POSTGRES_SOCKET.exec(spelling)?.[1];
    return own ? { host: "localhost", port: own } : { host: spelling };
  }
  const [, host = spelling, own = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(spelling) ?? [];
  return { host: canonicalHost(host), port: own };
}

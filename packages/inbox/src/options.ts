import type { Rule } from "@failform/diagnose";
import { rulesSchema } from "@failform/diagnose/schema";
import { isHttpUrl } from "./destinations/settings.js";
import { failures } from "./failures/table.js";
import { isName } from "./routes/name.js";
import { type Route, routesSchema } from "./routes/route.js";

/** The options of the `inbox` plugin. */
export interface InboxOptions {
  /** `sqlite:PATH` or `postgres://…`. By default `inbox.db` under `$XDG_STATE_HOME/failform`. */
  database?: string;
  /**
   * Bearer tokens: `send` to post reports, `read` to see, resolve and merge them. Without any, only loopback is
   * served. `browser` ones may be public: they only send failures with an SDK. `"none"` leaves access wholly to the
   * hooks of the app that registers the plugin. A read token's `name` says who acted, in a cause's history.
   */
  tokens?: { send: string[]; read: ReadToken[]; browser?: string[] } | "none";
  /** Sites whose pages may send with Sentry's or OpenTelemetry's SDK, such as `https://shop.example.com`. `*` is any. */
  origins?: readonly string[];
  /** A URL that is sent every call, whatever the routes. */
  webhook?: string;
  /** Who is called for which failures. */
  routes?: readonly Route[];
  /** Where people reach the page, for the links in calls. By default, the address that it listens on. */
  publicUrl?: string;
  /** A cause that is seen again after this long a quiet has returned: 90 minutes by default. */
  quietMs?: number;
  /** A cause that is quiet for this long resolves itself: 7 days by default. With `Infinity`, none does. */
  resolveAfterMs?: number;
  /** Known causes of your own, which are looked for in every report as it arrives. */
  rules?: readonly Rule[];
  /** How long a report is kept after it arrives: 30 days by default. `Infinity` keeps all. */
  retentionMs?: number;
  /** How many reports may wait for the database before senders are asked to retry: 10,000 by default. */
  maxBacklog?: number;
  /** Told of trouble in the background. By default it goes to the app's logger. */
  onWarning?: (message: string) => void;
  /** Called once it takes requests, which after an upgrade may be minutes after the registration. */
  onOpen?: () => void;
}

type ReadToken = string | { name: string; token: string };

const MIN_TOKEN_LENGTH = 8;
const ORIGIN = /^[a-z][\w+.-]*:\/\/[^\s/?#@*]+\/?$/i;

/** Throws for the first setting that cannot work. It never repeats a value, which may be a secret. */
export function checkOptions(options: InboxOptions): void {
  const problem =
    findLimitProblem(options) ??
    findCallProblem(options) ??
    findTokenProblem(options) ??
    findOriginProblem(options) ??
    findRuleProblem(options);
  if (problem) throw failures.error("InvalidInboxSetting", problem);
}

function findLimitProblem(options: InboxOptions): string | undefined {
  const { retentionMs = 1, maxBacklog = 1, quietMs = 1, resolveAfterMs = 1 } = options;
  if (!(retentionMs > 0)) return "the retention must be longer than 0";
  if (!(maxBacklog >= 1)) return "the backlog limit must be 1 or more";
  if (!(quietMs > 0 && Number.isFinite(quietMs))) return "the quiet time must be longer than 0, and finite";
  return resolveAfterMs > 0
    ? undefined
    : "the time after which a cause resolves itself must be longer than 0";
}

function findCallProblem({ webhook, publicUrl, routes = [] }: InboxOptions): string | undefined {
  if (webhook !== undefined && !isHttpUrl(String(webhook)))
    return "the webhook must be an http:// or https:// URL";
  if (publicUrl !== undefined && !isPublicUrl(String(publicUrl)))
    return "the public URL must be an http:// or https:// URL with no user, password, query or fragment";
  const [issue] = routesSchema.safeParse(routes).error?.issues ?? [];
  return issue && `${["routes", ...issue.path].join(".")}: ${issue.message}`;
}

function findTokenProblem({ tokens }: InboxOptions): string | undefined {
  if (tokens === undefined || tokens === "none") return undefined;
  for (const role of ["send", "read"] as const) {
    if (!Array.isArray(tokens[role]) || tokens[role].length === 0)
      return `there is no ${role} token: give both kinds or neither`;
    if (!(role === "read" ? tokens.read.map(tokenOf) : tokens.send).every(isToken))
      return `a ${role} token must be ${MIN_TOKEN_LENGTH} or more ASCII characters, without spaces`;
  }
  const { browser = [] } = tokens;
  const read = tokens.read.map(tokenOf);
  if (!Array.isArray(browser) || !browser.every(isToken))
    return `a browser token must be ${MIN_TOKEN_LENGTH} or more ASCII characters, without spaces`;
  if ([...tokens.send, ...read].some((token) => browser.includes(token)))
    return "a browser token is public, so it must differ from the send and read tokens";
  const isShared = tokens.send.some((token) => read.includes(token));
  return isShared
    ? "the send and read tokens must differ, or every sender could read every report"
    : findNameProblem(tokens.read);
}

function findNameProblem(read: ReadToken[]): string | undefined {
  const names = new Map<string, string | undefined>();
  for (const entry of read) {
    const name = typeof entry === "string" ? undefined : entry.name;
    if (typeof entry !== "string" && !isName(name))
      return "a read token's name must be 1 to 100 printable characters";
    const token = tokenOf(entry);
    if (names.has(token) && names.get(token) !== name)
      return "a read token is given twice, and can have only one name";
    names.set(token, name);
  }
  return undefined;
}

function findOriginProblem({ origins = [] }: InboxOptions): string | undefined {
  const isOrigin = (origin: string): boolean =>
    origin === "*" || (ORIGIN.test(origin) && URL.canParse(origin));
  return Array.isArray(origins) && origins.every(isOrigin)
    ? undefined
    : "each allowed origin must be * or a scheme and a host with no path, such as https://shop.example.com";
}

function findRuleProblem({ rules = [] }: InboxOptions): string | undefined {
  if (!Array.isArray(rules)) return "the rules must be a list";
  const asInFile = rules.map((rule) =>
    rule?.match instanceof RegExp ? { ...rule, match: rule.match.source } : rule,
  );
  const [issue] = rulesSchema.safeParse(asInFile).error?.issues ?? [];
  return issue && `rules.${issue.path.join(".")}: ${issue.message}`;
}

function isPublicUrl(text: string): boolean {
  return isHttpUrl(text) && !/[?#]/.test(text) && !new URL(text).username && !new URL(text).password;
}

function tokenOf(entry: ReadToken): string {
  return typeof entry === "string" ? entry : entry?.token;
}

function isToken(token: unknown): boolean {
  return typeof token === "string" && token.length >= MIN_TOKEN_LENGTH && !/[^!-~]/.test(token);
}

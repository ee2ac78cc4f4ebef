import type { Rule } from "@failform/diagnose";
import { rulesSchema } from "@failform/diagnose/schema";
import { failures } from "./failures/table.js";

/** The options of the `inbox` plugin. */
export interface InboxOptions {
  /** `sqlite:PATH` or `postgres://…`. By default `inbox.db` under `$XDG_STATE_HOME/failform`. */
  database?: string;
  /**
   * Bearer tokens: `send` to post reports, `read` to see, resolve and merge them. Without any, only loopback is
   * served. `browser` ones may be public: they only send failures with an SDK. `"none"` leaves access wholly to the
   * hooks of the app that registers the plugin.
   */
  tokens?:
    | { send: string[]; read: (string | { name: string; token: string })[]; browser?: string[] }
    | "none";
  /** Sites whose pages may send with Sentry's or OpenTelemetry's SDK, such as `https://shop.example.com`. `*` is any. */
  origins?: readonly string[];
  /** A URL that is told of each new or reopened cause. */
  webhook?: string;
  /** Where people reach the page, for the links in calls. By default the address that it listens on. */
  publicUrl?: string;
  /** A failure after this long without one is a new outage: 90 minutes by default. */
  quietMs?: number;
  /** A cause resolves after this long without a report: 7 days by default. `Infinity` is never. */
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

const MIN_TOKEN_LENGTH = 8;
const ORIGIN = /^[a-z][\w+.-]*:\/\/[^\s/?#@*]+\/?$/i;

/** Throws for the first setting that cannot work. It never repeats a value, which may be a secret. */
export function checkOptions(options: InboxOptions): void {
  const problem = findProblem(options) ?? findOriginProblem(options) ?? findRuleProblem(options);
  if (problem) throw failures.error("InvalidInboxSetting", problem);
}

function findProblem({ tokens, webhook, retentionMs = 1, maxBacklog = 1 }: InboxOptions): string | undefined {
  if (!(retentionMs > 0)) return "the retention must be longer than 0";
  if (!(maxBacklog >= 1)) return "the backlog limit must be 1 or more";
  if (webhook !== undefined && !(/^https?:\/\//i.test(webhook) && URL.canParse(webhook)))
    return "the webhook must be an http:// or https:// URL";
  if (tokens === undefined || tokens === "none") return undefined;
  for (const role of ["send", "read"] as const) {
    if (!Array.isArray(tokens[role]) || tokens[role].length === 0)
      return `there is no ${role} token: give both kinds or neither`;
    if (!tokens[role].map((one) => (typeof one === "object" ? one?.token : one)).every(isToken))
      return `a ${role} token must be ${MIN_TOKEN_LENGTH} or more ASCII characters, without spaces`;
  }
  const { browser = [] } = tokens;
  if (!Array.isArray(browser) || !browser.every(isToken))
    return `a browser token must be ${MIN_TOKEN_LENGTH} or more ASCII characters, without spaces`;
  if (
    [...tokens.send, ...tokens.read].some((token) =>
      browser.includes(typeof token === "object" ? token.token : token),
    )
  )
    return "a browser token is public, so it must differ from the send and read tokens";
  const isShared = tokens.send.some((token) => tokens.read.includes(token));
  return isShared
    ? "the send and read tokens must differ, or every sender could read every report"
    : undefined;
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

function isToken(token: unknown): boolean {
  return typeof token === "string" && token.length >= MIN_TOKEN_LENGTH && !/[^!-~]/.test(token);
}

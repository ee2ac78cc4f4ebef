// The fields of an event that are read. Nothing else is stored: no request, user, variable or breadcrumb.
import { field } from "@failform/runtime/json";
import { isObject } from "../../ingest/incoming.js";
import { listOf, textOf } from "../../ingest/json.js";
import { timeAt, traceparentOf } from "../attributes.js";
import { loggedMessage } from "./message.js";
import { type Transaction, transactionOf } from "./transaction.js";

/** In one shape, whichever an SDK of any age gave them. */
export interface SentryEvent {
  id?: string;
  time?: string;
  platform?: string;
  level?: string;
  logger?: string;
  transaction: Transaction;
  environment?: string;
  release?: string;
  serverName?: string;
  traceparent?: string;
  message?: string;
  /** The oldest first. */
  exceptions: Record<string, unknown>[];
  /** That of the message, or of the last exception if that has none. */
  stacktrace: unknown;
  fingerprint: string[];
  /** It happened while a server answered one. A browser's `request` is only its page. */
  isOfRequest: boolean;
  tags: unknown;
}

const MAX_FINGERPRINT_PARTS = 20;
const LACKS_ZONE = /[T ]\d\d:\d\d(?::[\d.]+)?$/;

export function readFields(json: Record<string, unknown>): SentryEvent {
  const trace = field(json.contexts, "trace");
  const threads = valuesOf(json.threads);
  const thread =
    threads.find(({ crashed }) => crashed) ?? threads.find(({ current }) => current) ?? threads[0];
  return {
    id: textOf(json.event_id),
    time: timeOf(json.timestamp),
    platform: textOf(json.platform),
    level: textOf(json.level),
    logger: textOf(json.logger),
    transaction: transactionOf(json),
    environment: textOf(json.environment),
    release: textOf(json.release),
    serverName: textOf(json.server_name),
    traceparent: traceparentOf(textOf(field(trace, "trace_id")), textOf(field(trace, "span_id"))),
    message: loggedMessage([json.logentry, json["sentry.interfaces.Message"], json.message]),
    exceptions: valuesOf(json.exception ?? json["sentry.interfaces.Exception"]).filter(
      ({ type, value }) => textOf(type) ?? wordsOf(value),
    ),
    stacktrace: json.stacktrace ?? json["sentry.interfaces.Stacktrace"] ?? thread?.stacktrace,
    fingerprint: listOf(json.fingerprint)
      .slice(0, MAX_FINGERPRINT_PARTS)
      .filter((part) => typeof part !== "object")
      .map(String),
    isOfRequest: textOf(field(json.request, "method")) !== undefined,
    tags: json.tags,
  };
}

/** Tags are a map, or a list of pairs. */
export function tagOf({ tags }: SentryEvent, name: string): string | undefined {
  if (!Array.isArray(tags)) return textOf(field(tags, name));
  return textOf(listOf(tags.find((pair) => Array.isArray(pair) && pair[0] === name))[1]);
}

/** An exception's `value`. */
export function wordsOf(value: unknown): string | undefined {
  return typeof value === "number" ? String(value) : textOf(value)?.trimEnd();
}

/** `{values: [...]}`, a bare list, or one alone. */
function valuesOf(given: unknown): Record<string, unknown>[] {
  const values = isObject(given) ? (given.values ?? [given]) : given;
  return listOf(values).filter(isObject);
}

/** Seconds, or RFC 3339, which some SDKs write in UTC without saying so. */
function timeOf(timestamp: unknown): string | undefined {
  if (typeof timestamp === "number") return timeAt(timestamp * 1000);
  const text = textOf(timestamp)?.slice(0, 100) ?? "";
  return timeAt(Number(text) * 1000 || Date.parse(LACKS_ZONE.test(text) ? `${text}Z` : text));
}

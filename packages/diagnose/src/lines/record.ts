import { parseJson } from "@failform/runtime/json";
import { isObject, type JsonObject, textOf, unescapeText } from "./json.js";

/** A structured log line: JSON, logfmt or klog's key-value form. */
export interface LogRecord {
  fields: JsonObject;
  level?: string;
  message?: string;
  /** What the record gives as its error: some text, or an object. */
  error?: string | JsonObject;
  stack?: string;
  /** A program's own line, when this record is only what Docker or the journal wrapped it in. */
  collected?: string;
  /** The message and the error, as one line. */
  summary: string;
}

const KEY_VALUE_LINE = /^(?:(?:time|ts|t|level|lvl)=\S|"(?:[^"\\]|\\.)*"(?: \w+=|$))/;
const PAIR = /(?:^| )(?:([\w.]+)=)?(?:"((?:[^"\\]|\\.)*)"|(\S*))/g;
const NO_FAILURE = /^failform\.(?:recovery|change)\./;
const ERROR_KEYS = ["err", "error", "exception", "exc_info", "error.message", "@x"];

export function readRecord(text: string): LogRecord | undefined {
  const fields = text.startsWith("{") && text.endsWith("}") ? parseJson(text) : readPairs(text);
  if (!isObject(fields)) return undefined;
  // These share a file with reports, and their words may well name what went wrong before.
  if (NO_FAILURE.test(textOf(fields, "type") ?? "")) return { fields, summary: "" };
  const message = textOf(fields, "msg", "message", "MESSAGE", "Message", "log", "event", "@message", "@m");
  // MongoDB keeps it among the record's attributes.
  const attributes = isObject(fields.attr) ? fields.attr : {};
  const error = [...ERROR_KEYS.map((key) => fields[key]), attributes.error, attributes.reason].find(
    (value): value is string | JsonObject =>
      isObject(value) || (typeof value === "string" && !/^(?:<nil>|null|)$/.test(value)),
  );
  const stack = textOf(fields, "stack", "stacktrace", "stack_trace", "error.stack_trace", "traceback");
  const reason = isObject(error) ? textOf(error, "message", "msg", "errmsg") : error;
  const words = [...new Set([message, reason])].filter(Boolean).join(": ");
  const level = levelOf(fields);
  const wrapped = fields.stream ? fields.log : fields.MESSAGE;
  const collected = typeof wrapped === "string" && !wrapped.trimEnd().includes("\n") ? wrapped : undefined;
  return {
    fields,
    level,
    message,
    error,
    stack,
    collected,
    summary: words.trim() || (level || error ? "" : text),
  };
}

function readPairs(text: string): JsonObject | undefined {
  if (!KEY_VALUE_LINE.test(text)) return undefined;
  const fields: JsonObject = {};
  for (const { 1: key, 2: quoted, 3: bare, index } of text.matchAll(PAIR)) {
    if (key || index === 0) fields[key ?? "msg"] = quoted === undefined ? bare : unquote(quoted);
  }
  return fields;
}

/** The kubelet quotes a container's error once more, inside its own. */
function unquote(quoted: string): string {
  const text = unescapeText(quoted);
  if (!text.endsWith('"')) return text;
  return text.replace(/( with \w+: )"(.*)"$/s, (_, lead, inner) => lead + unescapeText(inner));
}

function levelOf(fields: JsonObject): string | undefined {
  // pino and bunyan count up from 10; the journal counts down from 7.
  if (typeof fields.level === "number" && fields.level >= 10)
    return ["warn", "error", "fatal"][Math.min(Math.floor(fields.level / 10) - 4, 2)] ?? "info";
  // A service's own output is all logged at priority 6, whatever it says.
  if (fields.PRIORITY !== undefined) return Number(fields.PRIORITY) <= 3 ? "error" : undefined;
  // MongoDB calls much that failed informational.
  if (isObject(fields.t)) return fields.s === "I" && Object(fields.attr).error ? "W" : textOf(fields, "s");
  return textOf(fields, "level", "severity", "levelname", "lvl", "log.level", "@level", "@l");
}

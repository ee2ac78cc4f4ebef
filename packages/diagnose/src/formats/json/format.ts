import type { Block } from "../../finding/block.js";
import type { Finding } from "../../finding/finding.js";
import { isObject, textOf } from "../../lines/json.js";
import type { Line } from "../../lines/line.js";
import type { Log } from "../../lines/log.js";
import { isNative, readDocument } from "../../native/read.js";
import type { Format } from "../format.js";
import { wholeText } from "../shared/margin.js";
import { withReasons } from "../shared/reasons.js";
import { WEIGHT } from "../shared/weights.js";
import { embeddedIn, readApiError, statesError } from "./api-error.js";
import { isMember, jsonFrom } from "./lines.js";

const REACH = 300;
const OPENER = /(?:\[ ?)?\{$|\[$/;
// The clients that OpenAPI generates for Python, such as Kubernetes', end an exception with this.
const RESPONSE_BODY = "HTTP response body: ";
const FAILING = /error|fail|exception|denied|unable|cannot|could not|\b[45]\d\d\b/i;
const LOG_KEYS = [
  "level",
  "severity",
  "levelname",
  "lvl",
  "@level",
  "msg",
  "time",
  "ts",
  "@timestamp",
  "MESSAGE",
];

/** An API's error as JSON, alone on its line or pretty-printed. */
export const jsonErrors: Format = {
  marks: ['"error', '"Error', '"message"', '"Message"', '"detail"'],
  blockAt(log, index) {
    const line = log.at(index);
    if (line.record) return alone(line, index);
    if (line.body.startsWith(RESPONSE_BODY)) return ofException(log, index);
    if (line.body.startsWith("[{") || line.body.startsWith('{"'))
      return from(log, index, line.text.search(/[[{]/));
    const start = isMember(line.text) ? openerAbove(log, index) : undefined;
    if (start === undefined) return undefined;
    const { text } = log.at(start);
    const block = from(log, start, text.length - (OPENER.exec(text.slice(-3))?.[0].length ?? 0));
    return block && block.end > index ? block : undefined;
  },
};

function alone(line: Line, index: number): Block | undefined {
  const fields = line.record?.fields ?? {};
  const isLogged = LOG_KEYS.some((key) => key in fields) || !line.body || isNative(line);
  // A logged error object has a chain of its own, which is read as a record's.
  const isThrown = isObject(fields.error) && textOf(fields.error, "stack", "name") !== undefined;
  const isTraced = textOf(fields, "error")?.includes("\n") || line.record?.stack;
  const error = isLogged || isThrown || isTraced ? undefined : errorIn(fields);
  return (
    error && { start: index, end: index + 1, failure: { index, weight: WEIGHT.stated, read: () => error } }
  );
}

function ofException(log: Log, index: number): Block | undefined {
  const error = embeddedIn(log.at(index).body)?.error;
  if (!error) return undefined;
  const start = log.find(index - 1, index - 4, ({ body }) => body.includes("Exception")) ?? index;
  const read = (): Finding => (start < index ? withReasons({ message: log.at(start).body }, [error]) : error);
  return { start, end: index + 1, failure: { index, weight: WEIGHT.likely, read } };
}

function openerAbove(log: Log, index: number): number | undefined {
  const above = log.find(index, index - REACH, ({ text }) => !isMember(text)) ?? -1;
  if (above >= 0 && OPENER.test(log.at(above).text.slice(-3))) return above;
  // Of several documents in a row, the one that the line is in.
  const first = Math.max(above + 1, index - REACH);
  const indent = log.indentOf(first);
  const opens = ({ body }: Line, at: number): boolean => /^[{[]$/.test(body) && log.indentOf(at) <= indent;
  return log.find(first, index, opens);
}

function from(log: Log, start: number, column: number): Block | undefined {
  const { value, end } = jsonFrom(log, start, column, (at) => wholeText(log, at));
  const before = log.at(start).text.slice(0, column).trim();
  const heading = (before || log.at(start - 1).body).replace(/[:=]$/, "");
  const isIntroduced = heading.length < 600 && FAILING.test(heading);
  const error = errorIn(value, isIntroduced);
  // The readers of tracebacks take the JSON as a part of the exception's message.
  if (!error || log.at(end).body.startsWith("at ") || isOwnFormat(value)) return undefined;
  const hasWords = isIntroduced && /\s/.test(heading);
  const read = (): Finding =>
    hasWords
      ? withReasons({ message: heading }, [error])
      : { ...error, inFull: azureHeadingAbove(log, start) };
  const words = error.message.slice(-30);
  const index = log.find(start, end - 1, ({ text }) => text.includes(words)) ?? start;
  return { start, end, failure: { index, weight: WEIGHT.stated, read } };
}

/** Azure's SDK for Go prints the status and the code above the body, with a rule between. */
function azureHeadingAbove(log: Log, start: number): string | undefined {
  const [status = "", code = ""] = [3, 2].map((above) => log.at(start - above).text.slice(-200));
  return code.includes("ERROR CODE: ") ? `${status} ${code.slice(code.indexOf("ERROR CODE: "))}` : undefined;
}

function errorIn(value: unknown, isIntroduced = false): Finding | undefined {
  const error = readApiError(value);
  return statesError(value) || (isIntroduced && error?.name) ? error : undefined;
}

function isOwnFormat(value: unknown): boolean {
  return readDocument(JSON.stringify(value), (message) => ({ message })) !== undefined;
}

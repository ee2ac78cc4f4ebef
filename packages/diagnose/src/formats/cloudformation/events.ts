import { isObject, textOf, unescapeText } from "../../lines/json.js";
import type { Log } from "../../lines/log.js";
import { jsonFrom } from "../json/lines.js";
import { endOfRun, range, wholeText } from "../shared/margin.js";

export interface StackEvent {
  index: number;
  end: number;
  status: string;
  /** Its type and logical id, as far as they are given. */
  resource: string;
  reason: string;
  time?: string;
}

const STATUS = /\b(?:CREATE|UPDATE|DELETE|IMPORT|ROLLBACK)_(?:ROLLBACK_)?(?:FAILED|COMPLETE|IN_PROGRESS)\w*/;
const TYPE = /\b(?:AWS|Custom|Alexa)::[\w:]*\w/;
const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?/;
const SEPARATOR = / *[|\t] *| {2,}/;
const WRAPPED_LINES = 30;

/** The event on a line of a table, with the lines that its reason runs over. */
export function rowAt(log: Log, index: number): StackEvent | undefined {
  const { text, shown } = log.at(index);
  const status = text.length < 8000 ? STATUS.exec(text.slice(0, 300)) : undefined;
  if (!status || text.includes('"ResourceStatus"')) return undefined;
  const before = text.slice(0, status.index);
  const after = text.slice(status.index + status[0].length);
  const isCell = /(?:^|[|\t]| {2}) *$/.test(before) && /^(?: *[|\t]| {2}|$)/.test(after);
  // A tool's closing sentence may name a status and a type too.
  if ((!isCell && !/(?:^\s*|[-:] |\d |M )$/.test(before)) || /\b(?:Error|failed)\b/.test(before))
    return undefined;
  if (!isCell && !TYPE.test(text.slice(0, 400))) return undefined;

  const event = { index, end: index + 1, status: status[0], time: TIME.exec(shown.slice(0, 120))?.[0] };
  const cells = cellsOf(before, after);
  if (!status[0].endsWith("FAILED")) return { ...event, ...cells };
  const below = reasonBelow(log, index, cells.reason);
  return {
    ...event,
    ...cells,
    end: index + 1 + below.length,
    reason: [cells.reason, ...below].join(" ").trim(),
  };
}

function cellsOf(before: string, after: string): Pick<StackEvent, "resource" | "reason"> {
  const rest = after.replace(/^[\s|:–-]+/, "").replace(/\|$/, "");
  // The Serverless Framework
  const named = /^(\S+) \(((?:AWS|Custom)::[\w:]+)\)$/.exec(rest);
  if (named) return { resource: `${named[2]} ${named[1]}`, reason: "" };
  // SAM and the CDK, whose path to a construct has the logical id after it.
  const typed = /^((?:AWS|Custom|Alexa)::[\w:]*)[\s|-]+(\S+)(?: \(\w+\))?[\s|]*/.exec(rest);
  if (typed) return { resource: `${typed[1]} ${typed[2]}`, reason: rest.slice(typed[0].length) };
  // eksctl, the console and the AWS CLI's tables
  const names = before.split(SEPARATOR).filter((cell) => /^[A-Za-z][\w:/-]*:? ?$/.test(cell));
  const reason = rest.startsWith('"') ? unescapeText(rest.replace(/^"|"$/g, "")) : rest;
  return { resource: names.slice(-2).join(" ").replace(/: ?$/, ""), reason: reason.trim() };
}

/** SAM wraps each cell in its column. The CDK and the Serverless Framework put the reason on the next line. */
function reasonBelow(log: Log, index: number, reason: string): string[] {
  const column = reason ? log.at(index).text.lastIndexOf(reason) : 0;
  const end = endOfRun(log, index + 1, reason ? WRAPPED_LINES : 4, (at) => {
    const { text, body } = log.at(at);
    if (body === "" || STATUS.test(text.slice(0, 120)) || /^(?:-{5}|at |new |\\_)/.test(body)) return false;
    return !reason || log.indentOf(at) >= 8;
  });
  return range(index + 1, end).map((at) => {
    const { text, body } = log.at(at);
    return text[column - 1] === " " || text.length < column ? text.slice(column).trim() : body;
  });
}

/** The event that a `ResourceStatus` of `describe-stack-events` is a field of. */
export function objectAt(log: Log, field: number): StackEvent | undefined {
  if (!log.at(field).body.startsWith('"ResourceStatus"')) return undefined;
  const index = log.find(field - 1, field - 12, ({ body }) => body === "{");
  if (index === undefined) return undefined;
  const limit = log.find(field, field + 12, ({ body }) => body.startsWith("}")) ?? field + 1;
  const { value, end } = jsonFrom(log, index, 0, (at) => (at <= limit ? wholeText(log, at) : ""));
  if (!isObject(value)) return undefined;
  return {
    index,
    end,
    status: textOf(value, "ResourceStatus") ?? "",
    resource: ["ResourceType", "LogicalResourceId"].flatMap((key) => textOf(value, key) ?? []).join(" "),
    reason: textOf(value, "ResourceStatusReason") ?? "",
    time: textOf(value, "Timestamp"),
  };
}

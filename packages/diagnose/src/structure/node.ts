import { type Finding, stackOf, typed } from "../finding/finding.js";
import type { Log } from "../lines/log.js";
import { pattern } from "../patterns.js";
import { afterMessage } from "./message.js";

// A logger may put its level first. pg's errors are named `error`.
const LEAD = /Uncaught |error: (?=\w*Error\b)/;
const TYPE = /(?:[A-Z]\w*)?(?:Error|Exception)\b|(?<=\[cause\]: )error/;
const HEADER = pattern`^${LEAD}?(\[(?:cause|errors)\]: |cause: )?\[?(${TYPE}(?: \[\w+\])?(?::.*| ?\{|\]?,?))$`;
// The properties that may name its culprit.
const DETAIL = /^(address|host|port|path|status|url): (?:'(.{1,300})'|(\d{1,5})),?$/;
const FRAME = /^at .*[\d)>](?: \{|,)?$|^\.\.\. \d+ lines matching/;
// All that Node.js prints of a cause below the depth that it shows.
const UNSHOWN_CAUSE = /^\[cause\]: \[\w+\],?$/;

/** An error as far as its last frame. */
interface Head {
  finding: Finding;
  margin: number;
  end: number;
  /** Its properties follow, in braces. */
  isOpen: boolean;
}

/** The error that Node.js printed around the line, with its `[cause]` and `[errors]`. */
export function readNode(log: Log, index: number): Finding | undefined {
  const top = topOf(log, index);
  if (top === undefined) return undefined;
  const { finding, end } = readError(log, top);
  return end > index && (finding.stack || finding.cause) ? finding : undefined;
}

/** The least indented error whose braces hold the line. */
function topOf(log: Log, index: number): number | undefined {
  let top: number | undefined;
  let margin = log.indentOf(index) + 1;
  const gap = log.gapBefore(index);
  for (let at = index; at > gap && margin > 0; at--) {
    const { body } = log.at(at);
    if (body === "" || log.indentOf(at) >= margin) continue;
    margin = log.indentOf(at);
    if (HEADER.test(body)) top = at;
    else if (at < index && !/[[{]$/.test(body)) break;
  }
  return top;
}

/** A loop, as errors may be nested deeper than the call stack. */
function readError(log: Log, start: number): { finding: Finding; end: number } {
  const top = readHead(log, start);
  const open = top.isOpen ? [top] : [];
  const gap = log.gapAfter(start);
  let latest = top;
  let at = top.end;
  for (let owner = open.at(-1); owner && at < gap; owner = open.at(-1)) {
    if (log.indentOf(at) <= owner.margin) {
      open.pop();
      continue;
    }
    const nested = readProperty(log, at, owner.finding);
    if (nested?.isOpen) open.push(nested);
    latest = nested ?? latest;
    at = nested?.end ?? at + 1;
  }
  if (at >= gap) latest.finding.isPartial = true;
  return { finding: top.finding, end: at };
}

function readHead(log: Log, start: number): Head {
  const { body } = log.at(start);
  const header = (HEADER.exec(body)?.[2] ?? body).replace(/ \{$/, "");
  // An error without a stack is printed in square brackets.
  const finding = typed(/^(?:\S+: )?\[[A-Z]/.test(body) ? header.replace(/\],?$/, "") : header, start);
  const frames: string[] = [];
  let isOpen = body.endsWith("{");
  let end = isOpen ? start + 1 : afterMessage(log, start, FRAME, HEADER);
  for (; !isOpen && FRAME.test(log.at(end).body); end++) {
    isOpen = log.at(end).body.endsWith("{");
    if (log.at(end).body.startsWith("at ")) frames.push(log.at(end).body.replace(/(?: \{|,)$/, ""));
  }
  finding.stack = stackOf(frames);
  return { finding, margin: log.indentOf(start), end, isOpen };
}

/** Adds the line's property to `owner`, and returns it if it is an error itself. */
function readProperty(log: Log, index: number, owner: Finding): Head | undefined {
  const { body } = log.at(index);
  const isUnshown = UNSHOWN_CAUSE.test(body);
  const nested = isUnshown ? null : HEADER.exec(body);
  if (!nested) {
    owner.isPartial ||= isUnshown;
    owner.code ??= /^code: '(\w+)'/.exec(body)?.[1];
    const [, key, words, number] = DETAIL.exec(body) ?? [];
    if (key) owner.details = { [key]: words ?? Number(number), ...owner.details };
    const text = /^\[cause\]: '(.*)',?$/.exec(body)?.[1];
    if (text) owner.cause = { message: text, index };
    return undefined;
  }
  const head = readHead(log, index);
  owner.errors ??= [];
  if (nested[1]) owner.cause = head.finding;
  else owner.errors.push(head.finding);
  return head;
}

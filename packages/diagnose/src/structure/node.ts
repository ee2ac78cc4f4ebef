import { type Finding, stackOf, typed } from "../answer/finding.js";
import type { Log } from "../lines/log.js";

const HEADER =
  /^(?:Uncaught )?(\[(?:cause|errors)\]: |cause: )?\[?((?:[A-Z]\w*)?(?:Error|Exception)\b(?: \[\w+\])?(?::.*| ?\{|\]?,?))$/;
const FRAME = /^at .*[\d)>](?: \{|,)?$|^\.\.\. \d+ lines matching/;
const REACH = 600;
const MAX_DEPTH = 24;

/** The error that Node.js printed around the line, with its `[cause]` and `[errors]`. */
export function readNode(log: Log, index: number): Finding | undefined {
  const top = topOf(log, index);
  if (top === undefined) return undefined;
  const { finding, end } = readError(log, top, 0);
  return end > index && (finding.stack || finding.cause) ? finding : undefined;
}

/** The least indented error whose braces hold the line. */
function topOf(log: Log, index: number): number | undefined {
  let top: number | undefined;
  let margin = log.indentOf(index) + 1;
  for (let at = index; at >= 0 && at > index - REACH && margin > 0; at--) {
    const { body } = log.at(at);
    if (body === "" || log.indentOf(at) >= margin) continue;
    margin = log.indentOf(at);
    if (HEADER.test(body)) top = at;
    else if (at < index && !/[[{]$/.test(body)) break;
  }
  return top;
}

function readError(log: Log, start: number, depth: number): { finding: Finding; end: number } {
  const { body } = log.at(start);
  const header = (HEADER.exec(body)?.[2] ?? body).replace(/ \{$/, "");
  // An error without a stack is printed in square brackets.
  const finding = typed(/^(?:\S+: )?\[[A-Z]/.test(body) ? header.replace(/\],?$/, "") : header, start);
  const margin = log.indentOf(start);
  const frames: string[] = [];
  let isOpen = body.endsWith("{");
  let at = start + 1;
  // A message may run over several lines before its frames start.
  const firstFrame = isOpen
    ? undefined
    : log.find(at, at + 8, (line) => FRAME.test(line.body) || HEADER.test(line.body));
  if (firstFrame !== undefined && FRAME.test(log.at(firstFrame).body)) at = firstFrame;
  for (; !isOpen && FRAME.test(log.at(at).body); at++) {
    isOpen = log.at(at).body.endsWith("{");
    if (log.at(at).body.startsWith("at ")) frames.push(log.at(at).body.replace(/(?: \{|,)$/, ""));
  }
  finding.stack = stackOf(frames);
  while (isOpen && at < start + REACH && log.indentOf(at) > margin)
    at = readProperty(log, at, finding, depth);
  return { finding, end: at };
}

function readProperty(log: Log, index: number, owner: Finding, depth: number): number {
  const { body } = log.at(index);
  const nested = depth < MAX_DEPTH ? HEADER.exec(body) : null;
  if (!nested) {
    owner.code ??= /^code: '(\w+)'/.exec(body)?.[1];
    const text = /^\[cause\]: '(.*)',?$/.exec(body)?.[1];
    if (text) owner.cause = { message: text, index };
    return index + 1;
  }
  const { finding, end } = readError(log, index, depth + 1);
  if (nested[1]) owner.cause = finding;
  else owner.errors = [...(owner.errors ?? []), finding];
  return end;
}

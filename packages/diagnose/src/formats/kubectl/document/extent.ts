import type { Log, Span } from "../../../lines/log.js";
import { indentOf, isElision, isPrompt, textAt } from "../lines.js";

const YAML_LINE = /^(?:- |-$|[a-z][\w./-]*:(?: |$))/;
const JSON_LINE = /^(?:"(?:[^"]*":|.*",?$)|[[{]$|[\]}],?$|\{\},?$)/;
// A log's line may look like a key.
const NOT_A_KEY = /^(?:error|fatal|panic|warning|failed|usage|hint|exec|sh|bash|ok|changed|skipping):/;
const MAX_WRAPPED = 5;
const MAX_LINES = 20_000;

/** The lines of YAML, or of JSON, around `index`. */
export function extentAt(log: Log, index: number, limit: number, isJson: boolean): Span {
  const isPart = (at: number): boolean => {
    const text = textAt(log, at);
    if (isElision(text) || isInMessage(log, at)) return true;
    if (isJson) return JSON_LINE.test(text.trim());
    return indentOf(text) > 0 || (YAML_LINE.test(text) && !NOT_A_KEY.test(text) && !isPrompt(text));
  };
  // A text that holds an empty line is indented on both sides of it.
  const isInText = (at: number): boolean => {
    if (textAt(log, at).trim()) return false;
    const next = log.find(at, at + 3, ({ text }) => text !== "");
    return next !== undefined && indentOf(textAt(log, next)) > 0;
  };
  let [start, end] = [index, index + 1];
  const opens = (at: number): boolean =>
    isJson && textAt(log, at) === "{" && indentOf(textAt(log, at + 1)) > 0;
  while (
    start > Math.max(0, index - MAX_LINES) &&
    !opens(start) &&
    (isPart(start - 1) || isInText(start - 1))
  )
    start--;
  while (end < Math.min(limit, index + MAX_LINES) && !opens(end) && (isPart(end) || isInText(end))) end++;
  // What is above a document may be indented too.
  while (start < index && !(isJson ? JSON_LINE : YAML_LINE).test(textAt(log, start).trim())) start++;
  return { start, end };
}

/** The rest of a message that was wrapped, or has lost its indentation. */
function isInMessage(log: Log, index: number): boolean {
  const isNear = (way: number, key: RegExp): boolean =>
    log.find(index + way, index + way * MAX_WRAPPED, ({ text }) => key.test(text)) !== undefined;
  const text = textAt(log, index);
  return (
    indentOf(text) === 0 &&
    isNear(-1, /^[\s-]*"?message"?:/) &&
    isNear(1, /^\s*"?(?:reason|status)"?:/) &&
    !NOT_A_KEY.test(text)
  );
}

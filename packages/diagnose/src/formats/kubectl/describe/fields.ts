import type { Log } from "../../../lines/log.js";
import { indentOf, isElision, textAt } from "../lines.js";

/** A line of a description. `key` is empty if it has none. */
export interface Field {
  key: string;
  value: string;
  indent: number;
}

const KEYED = /^([A-Za-z][\w ./-]{0,60}):(?:\s+|$)/;
// What may follow a message, in a container's state, a pod or a condition.
const AFTER_MESSAGE =
  /^(?:Exit Code|Started|Reason|Status|Type|Observed Generation|Severity|IPs?|Last \w+ Time|Phase|State|Events|Controlled By|Containers)$/;
export const MAX_MESSAGE_LINES = 100;

export function fieldIn(text: string): Field {
  const line = text.trim();
  const [whole = "", key = ""] = KEYED.exec(line) ?? [];
  return { key, value: line.slice(whole.length), indent: indentOf(text) };
}

/** The fields of these lines. A message takes the lines that it runs over, which may start in any column. */
export function fieldsIn(log: Log, start: number, end: number): Field[] {
  const fields: Field[] = [];
  for (let at = start; at < end; at++) {
    const text = textAt(log, at);
    if (!text.trim()) continue;
    const field = isElision(text) ? { key: "", value: "...", indent: 0 } : fieldIn(text);
    if (field.key === "Message") {
      const last = endOfMessage(log, at, end);
      for (; at + 1 < last; at++) field.value += `\n${withoutMargin(textAt(log, at + 1), field.indent)}`;
      field.value = field.value.trim();
    }
    fields.push(field);
  }
  return fields;
}

/** The index of the line after the message that starts at `index`. */
export function endOfMessage(log: Log, index: number, end: number): number {
  const own = indentOf(textAt(log, index));
  const limit = Math.min(end, index + MAX_MESSAGE_LINES);
  let firstField: number | undefined;
  for (let at = index + 1; at < limit; at++) {
    const { key, indent } = fieldIn(textAt(log, at));
    const isField = /^[A-Z]/.test(key) && indent <= own;
    // A traceback's `KeyError: ` looks like a field, but is not in the same column.
    if (isField && (AFTER_MESSAGE.test(key) || (indent === own && own > 0))) return at;
    if (isField) firstField ??= at;
  }
  return firstField ?? (limit === end ? end : index + 1);
}

/** What follows a tab is aligned with the values. A traceback's own indentation is kept. */
function withoutMargin(text: string, indent: number): string {
  return indentOf(text) > indent + "Message:".length ? text.trimStart() : text;
}

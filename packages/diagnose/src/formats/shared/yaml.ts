import { type JsonObject, unescapeText } from "../../lines/json.js";

const MAX_DEPTH = 8;
const KEY = /^['"]?([\w@.-]{1,80})['"]?:(?: +|$)/;
const ITEM = /^-(?: |$)/;

/** The fields of a YAML mapping as a tool prints one, told apart by indentation. Every scalar is text. */
export function readFields(lines: string[], depth = 0): JsonObject {
  const fields: JsonObject = Object.create(null);
  for (const [head = "", ...rest] of entries(lines, KEY)) {
    const [label = "", key = ""] = KEY.exec(head) ?? [];
    fields[key] = readValue(head.slice(label.length), rest, depth + 1);
  }
  return fields;
}

function readValue(head: string, rest: string[], depth: number): unknown {
  if (/^[|>][-+\d]{0,2}$/.test(head)) return dedented(rest).join("\n");
  const first = rest.find((line) => line.trim())?.trimStart() ?? "";
  if (head === "" && depth < MAX_DEPTH) {
    if (KEY.test(first)) return readFields(rest, depth);
    if (ITEM.test(first)) return entries(rest, ITEM).map((item) => readItem(item, depth + 1));
  }
  const text = [head, ...rest]
    .map((line) => line.trim() || "\n")
    .join(" ")
    .trim();
  if (text.startsWith('"')) return unescapeText(text.replace(/^"|"$/g, "").replaceAll("\\ \\ ", " "));
  if (text.startsWith("'")) return text.replace(/^'|'$/g, "").replaceAll("''", "'");
  return /^(?:null|\[\]|\{\}|<omitted>)$/.test(text) ? undefined : text;
}

function readItem([head = "", ...rest]: string[], depth: number): unknown {
  const text = head.slice(2);
  return KEY.test(text) ? readFields([`  ${text}`, ...rest], depth) : readValue(text, rest, depth);
}

/** Each line at the margin that `opens` an entry, with the lines below it. */
function entries(lines: string[], opens: RegExp): string[][] {
  const groups: string[][] = [];
  for (const line of dedented(lines)) {
    if (opens.test(line)) groups.push([line]);
    else groups.at(-1)?.push(line);
  }
  return groups;
}

function dedented(lines: string[]): string[] {
  const indent = lines.find((line) => line.trim())?.search(/\S/) ?? 0;
  return lines.map((line) => line.slice(Math.min(indent, Math.max(0, line.search(/\S/)))));
}

import { at, textAt as textIn } from "@failform/kube-rules/health/fields";
import type { Block } from "../../../finding/block.js";
import type { Log, Span } from "../../../lines/log.js";
import type { InnerText } from "../../format.js";
import { range } from "../../shared/margin.js";
import { blockOf, type Source } from "../block.js";
import { conditionList } from "../describe/conditions.js";
import type { Field } from "../describe/fields.js";
import { byObject, SOME_TIME } from "../events/events.js";
import { textAt } from "../lines.js";
import { formatOf } from "../output.js";
import { extentAt } from "./extent.js";
import { type Contents, contentsOf } from "./objects.js";
import { asYaml, parseWholeJson, parseYaml } from "./parse.js";

const KEYS = [
  ...["conditions", "containerStatuses", "ContainerStatuses", "lastState", "waiting", "terminated"],
  ...["lastTransitionTime", "involvedObject", "regarding", "phase", "apiVersion"],
];
const KEY_LINE = new RegExp(`^[\\s-]*("?)(?:init)?(?:status|${KEYS.join("|")})\\1:`);
const STATE_LINE = /^[\s-]*"?(?:status|reason|message|note|exitCode)"?:/;
const NAME_LINE = /^\s*"?name"?: "?([\w.-]+)/;
const TIME_KEY = /(?:At|Time|Timestamp)"?:/;
const TIME = /\b[12]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g;
const JSON_START = /^\s*["[\]{}]/;
const TELLING_WEIGHT = 4;

/** `kubectl get -o yaml` and `-o json`: objects, lists, events, and fragments of a status. */
export const document = formatOf({
  marks: [...KEYS.flatMap((key) => [`${key}:`, `${key}":`]), ': "False"', ": 'False'", ': "True"'],
  spanAt(log, index, limit) {
    const text = textAt(log, index);
    const key = KEY_LINE.exec(text);
    if (key) return extentAt(log, index, limit, key[1] !== "");
    return JSON_START.test(text) ? { start: index, end: index + 1 } : undefined;
  },
  read(log, span, inner) {
    const lines = range(span.start, span.end).map((index) => textAt(log, index));
    const blockIn = (value: unknown): Block | undefined =>
      blockWith(contentsOf(value), log, span, lines, inner);
    const isJson = JSON_START.test(lines[0] ?? "");
    const whole = isJson ? parseWholeJson(lines) : undefined;
    if (whole) return blockIn(whole);
    // A manifest has no status, and is not worth loading the parser for.
    if (!lines.some((line) => STATE_LINE.test(line))) return undefined;

    const { value, isSound } = parseYaml(asYaml(lines, isJson));
    const block = blockIn(value);
    if (block && isSound) return block;
    // What could not be parsed may be the failure, so these are believed only if they have found one.
    const flat = isSound && !isFlat(lines) ? undefined : blockIn(conditionList(flatFields(lines)));
    const [best] = [flat, block].sort((a, b) => weightOf(b) - weightOf(a));
    return weightOf(best) >= TELLING_WEIGHT ? best : undefined;
  },
});

function blockWith(
  { objects, events }: Contents,
  log: Log,
  span: Span,
  lines: string[],
  inner: InnerText,
): Block | undefined {
  if (objects.length + events.length === 0) return undefined;
  // It was printed no earlier than the last time that it holds.
  const times = lines.flatMap((line) => (TIME_KEY.test(line) && line.match(TIME)) || []);
  const now = Date.parse(times.sort().at(-1) ?? "") || SOME_TIME;
  const others = new Map(
    byObject(events, now).map((pasted) => [keyOf(pasted.events[0]?.involvedObject), pasted]),
  );
  const nameLines = new Map(
    lines.map((line, offset) => [NAME_LINE.exec(line)?.[1], span.start + offset] as const).reverse(),
  );
  const sources = objects.map((object): Source => {
    const key = keyOf({ ...Object(object.metadata), kind: object.kind });
    const own = others.get(key)?.events ?? [];
    others.delete(key);
    const pasted = { object, events: own, now, hasSpec: at(object, "spec", "containers") !== undefined };
    return {
      pasted,
      from: objects.length > 1 ? nameLines.get(textIn(object, "metadata", "name")) : undefined,
    };
  });
  return blockOf(log, span, [...sources, ...[...others.values()].map((pasted) => ({ pasted }))], inner);
}

function weightOf(block: Block | undefined): number {
  return block?.failure?.weight ?? 0;
}

function keyOf(reference: unknown): string {
  return ["namespace", "kind", "name"].map((name) => textIn(reference, name)).join("/");
}

function isFlat(lines: string[]): boolean {
  return lines.every((line) => !line.startsWith(" "));
}

/** The keys and values of lines that have lost their indentation. A line with no key continues the one before. */
function flatFields(lines: string[]): Field[] {
  const fields: Field[] = [];
  for (const line of lines) {
    const [head, key = ""] = /^[\s-]*"?([a-z][A-Za-z]*)"?:(?: |$)/.exec(line) ?? [];
    const last = fields.at(-1);
    if (head) fields.push({ key, value: line.slice(head.length), indent: 0 });
    else if (last?.key === "message") last.value += ` ${line.trim()}`;
  }
  return fields.map((field) => ({
    ...field,
    value: field.value.trim().replace(/^(?:[|>][+-]? |["'])|["'],?$/g, ""),
  }));
}

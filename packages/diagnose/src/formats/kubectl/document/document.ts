import { at, textAt as textIn } from "@failform/kube-rules/health/fields";
import type { Block } from "../../../finding/block.js";
import type { Log } from "../../../lines/log.js";
import type { Format, InnerText } from "../../format.js";
import { blockOf, type Source } from "../block.js";
import { conditionList } from "../describe/conditions.js";
import type { Field } from "../describe/fields.js";
import { byObject, SOME_TIME } from "../events/events.js";
import { textAt } from "../lines.js";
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
const TIME = /\b[12]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g;
// Of YAML in one log, which takes a second for each megabyte or two.
const MAX_PARSED = 200_000;
const TELLING_WEIGHT = 4;

/** What has been done for a log, so that no line is parsed twice and the total is bounded. */
const work = new WeakMap<Log, { readFrom: number; parsed: number }>();

/** `kubectl get -o yaml` and `-o json`: objects, lists, events, and fragments of a status. */
export const document: Format = {
  marks: [...KEYS.flatMap((key) => [`${key}:`, `${key}":`]), ': "False"', ": 'False'", ': "True"'],
  blockAt(log, index, inner) {
    const done = work.get(log) ?? { readFrom: Infinity, parsed: 0 };
    work.set(log, done);
    // Marks come last first.
    if (index >= done.readFrom) return undefined;
    const text = textAt(log, index);
    const key = KEY_LINE.exec(text);
    if (!key) {
      const contents = contentsOf(/^\s*[[{]/.test(text) ? parseWholeJson([text]) : undefined);
      return blockWith(contents, log, { start: index, end: index + 1 }, [text], inner);
    }

    const isJson = key[1] !== "";
    const span = extentAt(log, index, isJson);
    span.end = Math.min(span.end, done.readFrom);
    done.readFrom = span.start;
    const lines = Array.from({ length: span.end - span.start }, (_, offset) =>
      textAt(log, span.start + offset),
    );
    const whole = isJson ? parseWholeJson(lines) : undefined;
    if (whole) return blockWith(contentsOf(whole), log, span, lines, inner);
    // A manifest has no status, and is not worth loading the parser for.
    if (!lines.some((line) => STATE_LINE.test(line))) return undefined;

    const yaml = asYaml(lines, isJson, MAX_PARSED - done.parsed);
    done.parsed += yaml.join("\n").length;
    const { value, isSound } = parseYaml(yaml);
    const block = blockWith(contentsOf(value), log, span, lines, inner);
    if (block && isSound) return block;
    // What could not be parsed may be the failure, so these are believed only if they have found one.
    const conditions = isSound && !isFlat(lines) ? [] : conditionList(flatFields(lines));
    const flat = blockWith(contentsOf(conditions), log, span, lines, inner);
    const [best] = [flat, block].sort((a, b) => weightOf(b) - weightOf(a));
    return weightOf(best) >= TELLING_WEIGHT ? best : undefined;
  },
};

function blockWith(
  { objects, events }: Contents,
  log: Log,
  span: Pick<Block, "start" | "end">,
  lines: string[],
  inner: InnerText,
): Block | undefined {
  if (objects.length + events.length === 0) return undefined;
  // It was printed no earlier than the last time that it holds.
  const times = lines.flatMap((line) => (/(?:At|Time|Timestamp)"?:/.test(line) && line.match(TIME)) || []);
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

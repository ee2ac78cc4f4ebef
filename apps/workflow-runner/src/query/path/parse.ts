import type { Json } from "../../data/json.js";
import type { Scanner } from "../scanner.js";
import { type Filter, type Operand, parseFilter } from "./comparisons.js";

export type Segment =
  | { kind: "key"; key: string | number }
  | { kind: "keys"; keys: (string | number)[] }
  | { kind: "slice"; start?: number; end?: number; step: number }
  | { kind: "filter"; test: Filter; operands: Operand[] }
  | { kind: "all" | "descend" | "length" };

export interface Path {
  text: string;
  /** `$`, `$$`, `$variable`, or `@` in a filter. */
  root: string;
  segments: Segment[];
  /** Takes the item out of a list of one, where that is meant. Set once the whole definition is known. */
  unwrap?: (value: Json | undefined) => Json | undefined;
}

// What ends a name after a dot depends on what the path stands in.
const NAMES = {
  field: /(?:[^.[\]()\\\s]|\\.| +(?=[^\s.[]))+/y,
  argument: /(?:[^.[\]()\\,\s]|\\.)+/y,
  filter: /(?:[^.[\]()\\,\s=!<>&|]|\\.)+/y,
};

type Surroundings = keyof typeof NAMES;

export const VARIABLE_NAME = /[\p{ID_Start}_]\p{ID_Continue}*/u;
const ROOT = new RegExp(`\\$(?:\\$|${VARIABLE_NAME.source})?`, "uy");

export function parsePath(scanner: Scanner, within: Surroundings): Path {
  const start = scanner.at;
  const root =
    (within === "filter" && scanner.take(/@/y)) || scanner.expect(ROOT, "a path, which starts with $,");
  const segments: Segment[] = [];
  while (scanner.sees(/[.[]/y)) {
    if (scanner.sees(/\.\./y)) segments.push({ kind: "descend" });
    scanner.take(/\.\.?/y);
    segments.push(scanner.take(/\[/y) ? parseBrackets(scanner) : parseName(scanner, within));
  }
  return { text: scanner.text.slice(start, scanner.at), root, segments };
}

function parseName(scanner: Scanner, within: Surroundings): Segment {
  if (scanner.take(/\*/y)) return { kind: "all" };
  if (scanner.take(/length\(\)/y)) return { kind: "length" };
  return { kind: "key", key: scanner.expect(NAMES[within], "a field name").replace(/\\(.)/g, "$1") };
}

function parseBrackets(scanner: Scanner): Segment {
  const segment = parseSelector(scanner);
  scanner.expect(/\s*\]/y, "]");
  return segment;
}

function parseSelector(scanner: Scanner): Segment {
  if (scanner.token(/\*/y)) return { kind: "all" };
  if (scanner.token(/\?/y)) {
    const operands: Operand[] = [];
    return { kind: "filter", test: parseFilter(scanner, operands), operands };
  }
  const slice = scanner.token(/(?:-?\d+)?\s*:\s*(?:-?\d+)?(?:\s*:\s*(?:[1-9]\d*)?)?/y);
  if (slice) {
    const [start, end, step = 1] = slice.split(":").map((part) => (part.trim() ? Number(part) : undefined));
    return { kind: "slice", start, end, step };
  }
  const key = parseKey(scanner);
  const keys = [key];
  while (scanner.token(/,/y)) keys.push(parseKey(scanner));
  return keys.length === 1 ? { kind: "key", key } : { kind: "keys", keys };
}

function parseKey(scanner: Scanner): string | number {
  return (
    scanner.quoted() ?? Number(scanner.token(/-?\d+/y) ?? scanner.fail("expected an index or a quoted name"))
  );
}

// Paths and filters are one grammar: each may hold the other.
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import type { Json } from "../../data/json.js";
import { Pattern } from "../pattern.js";
import type { Scanner } from "../scanner.js";
import { COMPARISONS, OPERATOR, OPPOSITES, WANTS } from "./comparisons.js";
import type { Filter, Operand, Path, Segment, Want } from "./path.js";
import { presenceOf, type Selector, selectorOf } from "./select.js";

// What ends a name after a dot depends on what the path stands in.
const NAMES = {
  field: /(?:[^.[\]()\\\s]|\\.| +(?=[^\s.[]))+/y,
  argument: /(?:[^.[\]()\\,\s]|\\.)+/y,
  filter: /(?:[^.[\]()\\,\s=!<>&|]|\\.)+/y,
};

type Surroundings = keyof typeof NAMES;
type Side = { select: Selector; path?: Path; isList?: boolean };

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

/** The test of `[?(...)]`. The paths in it are added to `operands`. */
function parseFilter(scanner: Scanner, operands: Operand[]): Filter {
  const options = [parseAll(scanner, operands)];
  while (scanner.token(/\|\|/y)) options.push(parseAll(scanner, operands));
  return (...where) => options.some((test) => test(...where));
}

function parseAll(scanner: Scanner, operands: Operand[]): Filter {
  const tests = [parseTest(scanner, operands)];
  while (scanner.token(/&&/y)) tests.push(parseTest(scanner, operands));
  return (...where) => tests.every((test) => test(...where));
}

function parseTest(scanner: Scanner, operands: Operand[]): Filter {
  if (scanner.token(/!/y)) return not(parseTest(scanner, operands));
  if (scanner.token(/\(/y)) {
    const inner = parseFilter(scanner, operands);
    scanner.expect(/\s*\)/y, ")");
    return inner;
  }
  const left = parseOperand(scanner);
  const wanted = ({ path, select }: Side, want: Want = "value"): Selector => {
    if (path) operands.push({ path, want });
    return select;
  };
  if (scanner.token(/=~/y)) return matching(wanted(left), parsePattern(scanner));
  const operator = scanner.token(OPERATOR) ?? "";
  const name = OPPOSITES[operator] ?? operator;
  const compare = COMPARISONS[name];
  if (!compare) {
    wanted(left, "any");
    return left.path ? presenceOf(left.path) : () => true;
  }
  const right = parseOperand(scanner);
  const wants = WANTS[name] ?? (left.isList || right.isList ? WANTS.subsetof : undefined);
  const [first, second] = [wanted(left, wants?.[0]), wanted(right, wants?.[1])];
  const test: Filter = (...where) => {
    const [a, b] = [first(...where), second(...where)];
    return a !== undefined && b !== undefined && compare(a, b);
  };
  return operator in OPPOSITES ? not(test) : test;
}

function parseOperand(scanner: Scanner): Side {
  if (scanner.sees(/[@$]/y)) {
    const path = parsePath(scanner, "filter");
    return { select: selectorOf(path), path };
  }
  const value = parseLiteral(scanner);
  return { select: () => value, isList: Array.isArray(value) };
}

function parseLiteral(scanner: Scanner): Json {
  if (!scanner.token(/\[/y)) {
    const value = scanner.quoted() ?? scanner.scalar();
    return value === undefined ? scanner.fail("expected a path or a value") : value;
  }
  const items: Json[] = [];
  while (!scanner.token(/\]/y)) {
    if (items.length > 0) scanner.expect(/,/y, "a comma or ]");
    items.push(parseLiteral(scanner));
  }
  return items;
}

function parsePattern(scanner: Scanner): RegExp {
  const source = scanner.expect(/\/(?:[^/\\]|\\.)*\//y, "a pattern such as /web.*/").slice(1, -1);
  const flags = scanner.take(/[imsu]*/y);
  return (
    ignoringErrors(() => new Pattern(`^(?:${source})$`, flags)) ?? scanner.fail("the pattern is not valid")
  );
}

function matching(select: Selector, pattern: RegExp): Filter {
  return (...where) => {
    const value = select(...where);
    return typeof value === "string" && pattern.test(value);
  };
}

function not(test: Filter): Filter {
  return (...where) => !test(...where);
}

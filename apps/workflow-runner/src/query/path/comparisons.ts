import { isEqual, type Json } from "../../data/json.js";
import type { Scope } from "../../engine/scope.js";
import { Pattern } from "../pattern.js";
import type { Scanner } from "../scanner.js";
import type { Want } from "./terms.js";
import { type Path, parsePath } from "./parse.js";
import { lengthOf, presenceOf, type Selector, selectorOf } from "./select.js";

export type Filter = (data: Json, scope: Scope, current: Json) => boolean;

export type Operand = { path: Path; want: Want };

type Side = { select: Selector; path?: Path; isList?: boolean };
type Comparison = (left: Json, right: Json) => boolean;

const COMPARISONS: Record<string, Comparison> = {
  "==": isEqual,
  "<": (left, right) => order(left, right) < 0,
  "<=": (left, right) => order(left, right) <= 0,
  ">": (left, right) => order(left, right) > 0,
  ">=": (left, right) => order(left, right) >= 0,
  in: (left, right) => holds(right, left),
  contains: (left, right) =>
    typeof left === "string" && typeof right === "string" ? left.includes(right) : holds(left, right),
  subsetof: (left, right) => Array.isArray(left) && left.every((item) => holds(right, item)),
  anyof: (left, right) => Array.isArray(left) && left.some((item) => holds(right, item)),
  noneof: (left, right) => Array.isArray(left) && !left.some((item) => holds(right, item)),
  size: (left, right) => lengthOf(left) === right,
  empty: (left, right) => (lengthOf(left) === 0) === right,
};
// These also hold for a field that is missing.
const OPPOSITES: Record<string, string> = { "!=": "==", nin: "in" };
// Of the left side and the right. The others compare two values.
const WANTS: Record<string, Want[]> = {
  in: ["value", "list"],
  contains: ["list", "value"],
  subsetof: ["list", "list"],
  anyof: ["list", "list"],
  noneof: ["list", "list"],
  size: ["list", "value"],
  empty: ["list", "value"],
};
const OPERATOR = /[=!<>]=|[<>]|(?:n?in|contains|subsetof|anyof|noneof|size|empty)\b/y;

/** The test of `[?(...)]`. The paths in it are added to `operands`. */
export function parseFilter(scanner: Scanner, operands: Operand[]): Filter {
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
  try {
    return new Pattern(`^(?:${source})$`, scanner.take(/[imsu]*/y));
  } catch {
    return scanner.fail("the pattern is not valid");
  }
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

function holds(list: Json, item: Json): boolean {
  return Array.isArray(list) && list.some((member) => isEqual(member, item));
}

/** Not a number for values that have no order, which makes every comparison false. */
function order(left: Json, right: Json): number {
  if (typeof left === "number" && typeof right === "number") return left - right;
  if (typeof left !== "string" || typeof right !== "string") return Number.NaN;
  return left === right ? 0 : left < right ? -1 : 1;
}

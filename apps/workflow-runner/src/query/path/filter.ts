import { isEqual, type Json } from "../../data/json.js";
import type { Scope } from "../../engine/scope.js";
import { Pattern } from "../pattern.js";
import type { Scanner } from "../scanner.js";
import { parsePath } from "./parse.js";
import { lengthOf, type Selector, selectorOf } from "./select.js";

export type Filter = (data: Json, scope: Scope, current: Json) => boolean;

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
const OPERATOR = /[=!<>]=|[<>]|(?:n?in|contains|subsetof|anyof|noneof|size|empty)\b/y;

/** The test of `[?(...)]`. */
export function parseFilter(scanner: Scanner): Filter {
  const options = [parseAll(scanner)];
  while (scanner.token(/\|\|/y)) options.push(parseAll(scanner));
  return (...where) => options.some((test) => test(...where));
}

function parseAll(scanner: Scanner): Filter {
  const tests = [parseTest(scanner)];
  while (scanner.token(/&&/y)) tests.push(parseTest(scanner));
  return (...where) => tests.every((test) => test(...where));
}

function parseTest(scanner: Scanner): Filter {
  if (scanner.token(/!/y)) return not(parseTest(scanner));
  if (scanner.token(/\(/y)) {
    const inner = parseFilter(scanner);
    scanner.expect(/\s*\)/y, ")");
    return inner;
  }
  const left = parseOperand(scanner);
  if (scanner.token(/=~/y)) return matching(left, parsePattern(scanner));
  const operator = scanner.token(OPERATOR) ?? "";
  const compare = COMPARISONS[OPPOSITES[operator] ?? operator];
  if (!compare) return (...where) => left(...where) !== undefined;
  const right = parseOperand(scanner);
  const test: Filter = (...where) => {
    const [a, b] = [left(...where), right(...where)];
    return a !== undefined && b !== undefined && compare(a, b);
  };
  return operator in OPPOSITES ? not(test) : test;
}

function parseOperand(scanner: Scanner): Selector {
  if (scanner.sees(/[@$]/y)) return selectorOf(parsePath(scanner, "filter"));
  const value = parseLiteral(scanner);
  return () => value;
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

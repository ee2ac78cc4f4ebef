import { listOf, type OneOrMore } from "../destinations/settings.js";

/** What a route can tell failures apart by. An absent value is "". */
export interface Traits {
  environment: string;
  source: string;
  fault: string;
  /** Of each level, from the outermost to the root cause. */
  names: string[];
}

/** Every field that is given must match, with any of its values. `*` is any text, and `""` an absent value. */
export interface RouteMatch {
  environment?: OneOrMore<string>;
  source?: OneOrMore<string>;
  fault?: OneOrMore<string>;
  /** Of any level of the failure. */
  name?: OneOrMore<string>;
}

export function matches(match: RouteMatch, { environment, source, fault, names }: Traits): boolean {
  const allows = (patterns: OneOrMore<string> | undefined, values: string[]): boolean =>
    patterns === undefined ||
    listOf(patterns).some((pattern) => values.some((value) => isLike(value, pattern)));
  return (
    allows(match.environment, [environment]) &&
    allows(match.source, [source]) &&
    allows(match.fault, [fault]) &&
    allows(match.name, names)
  );
}

/** Not a regular expression, which could backtrack: each part is taken where it is first found. */
export function isLike(value: string, pattern: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return value === first;
  if (!value.startsWith(first)) return false;
  let end = first.length;
  for (const part of middle) {
    const start = value.indexOf(part, end);
    if (start === -1) return false;
    end = start + part.length;
  }
  return value.slice(end).endsWith(last);
}

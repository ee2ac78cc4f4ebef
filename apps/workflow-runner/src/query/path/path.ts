import type { Json } from "../../data/json.js";
import type { Scope } from "../../engine/scope.js";

export interface Path {
  text: string;
  /** `$`, `$$`, `$variable`, or `@` in a filter. */
  root: string;
  segments: Segment[];
  /** Takes the item out of a list of one, where that is meant. Set once the whole definition is known. */
  unwrap?: (value: Json | undefined) => Json | undefined;
}

export type Segment =
  | { kind: "key"; key: string | number }
  | { kind: "keys"; keys: (string | number)[] }
  | { kind: "slice"; start?: number; end?: number; step: number }
  | { kind: "filter"; test: Filter; operands: Operand[] }
  | { kind: "all" | "descend" | "length" };

/** The test of `[?(...)]`. `current` is its `@`. */
export type Filter = (data: Json, scope: Scope, current: Json) => boolean;

export type Operand = { path: Path; want: Want };

/**
 * What the reader of a value wants, where a path's only match could be given alone or in a list:
 * - `value` and `list`: the other makes no sense.
 * - `item`: it takes one item out of the list.
 * - `scalar`: both work, but the value suits it better.
 * - `any`: it makes no difference.
 * - `unknown`: either could be meant.
 */
export type Want = "value" | "list" | "item" | "scalar" | "any" | "unknown";

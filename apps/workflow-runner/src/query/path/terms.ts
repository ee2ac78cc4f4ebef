import type { JsonObject } from "../../data/json.js";
import type { FieldPath } from "../../fields/fields.js";
import type { Path } from "./parse.js";

/** What an expression is made of: a path, or a call with its arguments. A constant has neither. */
export interface Term {
  path?: Path;
  call?: { name: string; args: Term[] };
}

/** Each JSONPath expression of a definition, by the object and the name that it stands under. */
export type Terms = Map<JsonObject, Map<string, Term & { field: FieldPath }>>;

/**
 * What the reader of a value wants, where a path's only match could be given alone or in a list:
 * - `value` and `list`: the other makes no sense.
 * - `item`: it takes one item out of the list.
 * - `scalar`: both work, but the value suits it better.
 * - `any`: it makes no difference.
 * - `unknown`: either could be meant.
 */
export type Want = "value" | "list" | "item" | "scalar" | "any" | "unknown";

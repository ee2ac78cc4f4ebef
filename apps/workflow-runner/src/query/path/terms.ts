import type { FieldPath } from "@failform/cli-kit/field-name";
import type { JsonObject } from "../../data/json.js";
import type { Path } from "./path.js";

/** What an expression is made of: a path, or a call with its arguments. A constant has neither. */
export interface Term {
  path?: Path;
  call?: { name: string; args: Term[] };
}

// By the object and the name that it stands under. Each load has a copy of the definition to itself.
const terms = new WeakMap<JsonObject, Map<unknown, Term & { field: FieldPath }>>();

/** Keeps a parsed expression, for what only the whole definition can tell about it. */
export function keepTerm(owner: JsonObject, field: FieldPath, term: Term): void {
  terms.set(owner, (terms.get(owner) ?? new Map()).set(field.at(-1), { ...term, field }));
}

export function termIn(owner: JsonObject, name: string): (Term & { field: FieldPath }) | undefined {
  return terms.get(owner)?.get(name);
}

import type { FieldPath } from "@failform/cli-kit/field-name";
import type { Json } from "../data/json.js";
import type { MaybePromise } from "../data/maybe-promise.js";
import type { Scope } from "../engine/scope.js";
import type { Fields } from "../fields/fields.js";
import { QuerySyntaxError } from "./scanner.js";

/** A parsed path, template or expression. `data` is `$` in JSONPath, and the result or error in JSONata. */
export type Query<T = Json> = (data: Json, scope: Scope) => MaybePromise<T>;

/** JSONPath never waits. */
export type InstantQuery<T = Json> = (data: Json, scope: Scope) => T;

export const unchanged: InstantQuery = (data) => data;

/** Parses a query, and notes a mistake in it as a problem of its field. */
export function parseField<T>(fields: Fields, below: FieldPath, parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof QuerySyntaxError)) throw error;
    fields.reject(below, error.message, error.hint);
    return undefined;
  }
}

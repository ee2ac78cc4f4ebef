import { ignoringErrors } from "./ignoring-errors.js";

/** Nothing, rather than an exception, for text that is not JSON. */
export function parseJson(text: string): unknown {
  return ignoringErrors(() => JSON.parse(text));
}

/** A field of a value whose shape is not known. */
export function field(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}

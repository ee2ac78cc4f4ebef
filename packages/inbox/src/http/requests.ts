// What people and their programs ask, read by a schema.
import { parseJson } from "@failform/runtime/json";
import { toText } from "@failform/runtime/text";
import type { z } from "zod";

/** Thrown, it is answered with 400. */
class BadRequest extends Error {
  readonly statusCode = 400;
}

/** A form sends its empty fields too, so they count as absent. */
export function filterIn<Query>(query: unknown, schema: z.ZodType<Query>): Query {
  const given = Object.entries(Object(query)).filter(([, value]) => value);
  const { data, error } = schema.safeParse(Object.fromEntries(given));
  if (!error) return data;
  throw new BadRequest(
    error.issues.map(({ path: [name = "query"], message }) => `${String(name)}: ${message}`).join("; "),
  );
}

/** `wanted` says what it must be. */
export function valueIn<Value>(given: unknown, schema: z.ZodType<Value>, wanted: string): Value {
  const { data, error } = schema.safeParse(given);
  if (error) throw new BadRequest(wanted);
  return data;
}

/** No body is an empty object. */
export function jsonIn(body: unknown): unknown {
  const text = Buffer.isBuffer(body) ? toText(body) : "";
  return text.trim() === "" ? {} : parseJson(text);
}

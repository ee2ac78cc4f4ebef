import { fieldOf, isObject, type Json, type JsonObject } from "./json.js";

// States share data and never change it, so an object stays known wherever it is stored.
const caseless = new WeakSet<JsonObject>();

/** Lets a path find this object's fields, which are in lower case, in any case. */
export function ignoringCase(object: JsonObject): JsonObject {
  caseless.add(object);
  return object;
}

/** The field that a name in a path means. */
export function fieldNamed(value: Json | undefined, name: string): Json | undefined {
  const field = fieldOf(value, name);
  if (field !== undefined || !isObject(value) || !caseless.has(value)) return field;
  return fieldOf(value, name.toLowerCase());
}

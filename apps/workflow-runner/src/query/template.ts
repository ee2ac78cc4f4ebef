import type { FieldPath } from "@failform/cli-kit/field-name";
import { isObject, type Json, type JsonObject, setField } from "../data/json.js";
import type { Fields } from "../fields/fields.js";
import { loadExpression } from "./intrinsics/parse.js";
import { type InstantQuery, unchanged } from "./query.js";

/** A JSONPath payload template, if the field is there. Keys that end in `.$` are evaluated. */
export function loadPathTemplate(fields: Fields, name: string): InstantQuery | undefined {
  const template = fields.raw(name);
  return template === undefined ? undefined : (compile(template, fields, [name]) ?? (() => template));
}

/** Nothing for a part that is constant. */
function compile(template: Json, fields: Fields, path: FieldPath): InstantQuery | undefined {
  if (isObject(template)) return compileObject(template, fields, path);
  if (!Array.isArray(template)) return undefined;
  const items = template.map((item, index) => compile(item, fields, [...path, index]));
  if (!items.some(Boolean)) return undefined;
  return (data, scope) =>
    template.map((constant, index) => {
      const query = items[index];
      return query ? query(data, scope) : constant;
    });
}

function compileObject(template: JsonObject, fields: Fields, path: FieldPath): InstantQuery | undefined {
  const members = Object.entries(template).map(([key, constant]) => {
    const below = [...path, key];
    if (!key.endsWith(".$")) return { name: key, constant, query: compile(constant, fields, below) };
    const name = key.slice(0, -2);
    if (Object.hasOwn(template, name)) fields.reject(below, `cannot be given together with ${name}`);
    return { name, constant, query: compileLeaf(constant, template, fields, below) };
  });
  if (!members.some(({ query }) => query)) return undefined;
  return (data, scope) => {
    const result: JsonObject = {};
    for (const { name, constant, query } of members)
      setField(result, name, query ? query(data, scope) : constant);
    return result;
  };
}

function compileLeaf(text: Json, owner: JsonObject, fields: Fields, path: FieldPath): InstantQuery {
  if (typeof text === "string") return loadExpression(fields, owner, path, text) ?? unchanged;
  fields.reject(path, "must be a path or an intrinsic function, as its name ends in .$");
  return unchanged;
}

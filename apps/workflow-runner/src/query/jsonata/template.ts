import { type FieldPath, fieldName } from "@failform/cli-kit/field-name";
import { isObject, type Json, type JsonObject, setField } from "../../data/json.js";
import type { Fields } from "../../fields/fields.js";
import { parseField, type Query } from "../query.js";
import { isExpression, parseJsonata, type Reads } from "./expression.js";

/** A value in which every `{% ... %}` string is evaluated, if the field is there. */
export function loadJsonataTemplate(fields: Fields, name: string, reads?: Reads): Query | undefined {
  const template = fields.raw(name);
  return template === undefined ? undefined : compile(template, fields, [name], reads);
}

function compile(template: Json, fields: Fields, path: FieldPath, reads: Reads): Query {
  if (Array.isArray(template)) {
    const items = template.map((item, index) => compile(item, fields, [...path, index], reads));
    return async (data, scope) => {
      const result: Json[] = [];
      for (const item of items) result.push(await item(data, scope));
      return result;
    };
  }
  if (isObject(template)) {
    const members = Object.entries(template).map(([name, value]) => ({
      name,
      query: compile(value, fields, [...path, name], reads),
    }));
    return async (data, scope) => {
      const result: JsonObject = {};
      for (const { name, query } of members) setField(result, name, await query(data, scope));
      return result;
    };
  }
  const query =
    isExpression(template) && parseField(fields, path, () => parseJsonata(template, fieldName(path), reads));
  return query || (() => template);
}

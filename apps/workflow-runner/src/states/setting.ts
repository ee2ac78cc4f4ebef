import { describe, type Json } from "../data/json.js";
import { chain } from "../data/maybe-promise.js";
import { StateError } from "../failures/state-error.js";
import type { Fields } from "../fields/fields.js";
import { type Kind, orDigits, STRING } from "../fields/kinds.js";
import { loadExpression } from "../query/intrinsics/parse.js";
import { isExpression } from "../query/jsonata/expression.js";
import { loadJsonataTemplate } from "../query/jsonata/template.js";
import type { Query } from "../query/query.js";
import type { Site } from "./site.js";

/** A field such as `Seconds`: a constant, a JSONata expression, or given by its `...Path` twin. */
export function loadSetting<T>(
  fields: Fields,
  site: Site,
  name: string,
  kind: Kind<T>,
): Query<T> | undefined {
  const twin = `${name}Path`;
  const expression = site.jsonata && isExpression(fields.raw(name)) && loadJsonataTemplate(fields, name);
  if (expression) return checked(expression, site, name, kind);
  if (!site.jsonata && fields.oneOf(name, twin) === twin) {
    const text = fields.optional(twin, STRING);
    const query = text === undefined ? undefined : loadExpression(fields, fields.value, [twin], text);
    return query && checked(query, site, twin, kind);
  }
  const constant = fields.optional(name, orDigits(kind));
  return constant === undefined ? undefined : () => constant;
}

/** Makes a query fail when it gives another kind of value. */
export function checked<T>(query: Query, site: Site, field: string, kind: Kind<T>): Query<T> {
  // On AWS, a path may give a number as a string.
  const taken = site.jsonata ? kind : orDigits(kind);
  const check = (value: Json): T => {
    const read = taken.read(value);
    if (read !== undefined) return read;
    const message = `${field}: must give ${kind.expected}, not ${describe(value)}`;
    if (site.jsonata) throw StateError.of("States.QueryEvaluationError", message);
    throw StateError.mistake("States.Runtime", message);
  };
  return (data, scope) => chain(query(data, scope), check);
}

import { fieldName } from "@failform/cli-kit/field-name";
import { describe, isObject, type Json } from "../../data/json.js";
import type { Scope } from "../../engine/scope.js";
import { StateError } from "../../failures/state-error.js";
import type { Fields } from "../../fields/fields.js";
import { STRING } from "../../fields/kinds.js";
import { suggest } from "../../fields/suggest.js";
import { type InstantQuery, parseField } from "../query.js";
import { Scanner } from "../scanner.js";
import { parsePath } from "./parse.js";
import type { Path } from "./path.js";
import { selectorOf } from "./select.js";
import { keepTerm } from "./terms.js";

/** The path in a field, if it is there and valid. */
export function loadPath(fields: Fields, name: string): Path | undefined {
  const text = fields.optional(name, STRING);
  if (text === undefined) return undefined;
  return parseField(fields, [name], () => {
    const scanner = new Scanner(text);
    const path = parsePath(scanner, "field");
    scanner.end();
    keepTerm(fields.value, [...fields.path, name], { path });
    return path;
  });
}

/** Reads a path that has to be there. `field` names it in the error. */
export function readerOf(path: Path, field: string): InstantQuery {
  const select = selectorOf(path);
  return (data, scope) => {
    const value = select(data, scope);
    if (value !== undefined) return value;
    const hint = whyMissing(path, data, scope);
    throw StateError.mistake("States.Runtime", `${field}: nothing is at ${path.text}`, hint);
  };
}

/** Says what is there instead, at the last step that exists. */
function whyMissing(path: Path, data: Json, scope: Scope): string {
  for (let length = path.segments.length - 1; length >= 0; length--) {
    const segments = path.segments.slice(0, length);
    const found = selectorOf({ ...path, segments })(data, scope);
    if (found === undefined) continue;
    const keys = segments.flatMap((segment) => (segment.kind === "key" ? [segment.key] : []));
    const where = fieldName([path.root, ...keys]);
    if (Array.isArray(found)) return `${where} is an array of ${found.length}`;
    if (!isObject(found)) return `${where} is ${typeof found === "string" ? "a string" : describe(found)}`;
    const missing = path.segments[length];
    const names = Object.keys(found);
    const near = missing?.kind === "key" ? suggest(String(missing.key), names) : undefined;
    return near ?? (names.length > 0 ? `${where} has ${names.slice(0, 20).join(", ")}` : `${where} is empty`);
  }
  return `the variable ${path.root} has not been assigned`;
}

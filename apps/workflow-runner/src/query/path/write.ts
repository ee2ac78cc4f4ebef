import { describe, fieldOf, isObject, type Json, setField } from "../../data/json.js";
import type { Scope } from "../../engine/scope.js";
import { StateError } from "../../failures/state-error.js";
import type { Fields } from "../../fields/fields.js";
import type { InstantQuery } from "../query.js";
import { loadPath } from "./read.js";
import { keysOf } from "./select.js";

type Key = string | number;

/** A ResultPath: puts a result into the state's raw input, or into the credentials. */
export function loadResultPath(fields: Fields): InstantQuery {
  if (fields.raw("ResultPath") === null) return (_, scope) => scope.visit.input;
  const { root, text, segments } = loadPath(fields, "ResultPath") ?? { root: "$", text: "$", segments: [] };
  const keys = keysOf(segments);
  if (keys && root === "$") return (result, scope) => put(scope.visit.input, keys, result, text);
  if (keys?.[0] === "Credentials" && root === "$$")
    return (result, scope) => addCredentials(scope, put({}, keys.slice(1), result, text), text);
  fields.reject(["ResultPath"], "must name one place in the input, such as $.result, or in $$.Credentials");
  return (result) => result;
}

function addCredentials({ run, visit }: Scope, added: Json, path: string): Json {
  run.checkSize(added, `what goes to ${path}`);
  run.useAsCredentials(added);
  if (!isObject(added)) throw mismatch(`only an object can be merged into ${path}`);
  run.credentials = { ...run.credentials, ...added };
  return visit.input;
}

/** Copies only the objects on the way, as data is shared between states and never changed. */
function put(target: Json | undefined, keys: Key[], value: Json, path: string, depth = 0): Json {
  const key = keys[depth];
  if (key === undefined) return value;
  if (typeof key === "string" && (target === undefined || isObject(target))) {
    const copy = { ...target };
    setField(copy, key, put(fieldOf(target, key), keys, value, path, depth + 1));
    return copy;
  }
  if (typeof key === "number" && Array.isArray(target) && target.at(key) !== undefined)
    return target.with(key, put(target.at(key), keys, value, path, depth + 1));
  const what = typeof key === "string" ? `field "${key}"` : `item ${key}`;
  throw mismatch(`${path} cannot be applied, as ${describe(target)} has no ${what}`);
}

function mismatch(message: string): StateError {
  return StateError.of("States.ResultPathMatchFailure", `ResultPath: ${message}`);
}

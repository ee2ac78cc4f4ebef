import type { Json } from "../../data/json.js";
import { suggest } from "../../definition/suggest.js";
import { StateError } from "../../engine/state-error.js";
import { parsePath } from "../path/parse.js";
import { readerOf } from "../path/read.js";
import type { InstantQuery } from "../query.js";
import { Scanner } from "../scanner.js";
import { ArgumentError, Arguments } from "./arguments.js";
import { INTRINSICS } from "./functions.js";

const MAX_NESTING = 10;

/** A path or a call of an intrinsic function. `field` names it in errors. */
export function parseExpression(text: string, field: string): InstantQuery {
  const scanner = new Scanner(text.trim());
  if (!scanner.sees(/\$|States\./y))
    scanner.fail(
      "expected a path or an intrinsic function",
      "for a constant, leave the .$ off the field's name",
    );
  const query = scanner.sees(/\$/y)
    ? readerOf(parsePath(scanner, "field"), field)
    : parseCall(scanner, field, 1);
  scanner.end();
  return query;
}

function parseCall(scanner: Scanner, field: string, depth: number): InstantQuery {
  if (depth > MAX_NESTING) scanner.fail(`functions are nested more than ${MAX_NESTING} deep`);
  const name = scanner.expect(/States\.\w*/y, "a value, a path or a function");
  const intrinsic =
    INTRINSICS.get(name) ?? scanner.fail(`there is no function ${name}`, suggest(name, INTRINSICS.keys()));
  scanner.expect(/\s*\(\s*/y, "(");
  const queries: InstantQuery[] = [];
  while (!scanner.token(/\)/y)) {
    if (queries.length > 0) scanner.expect(/\s*,\s*/y, "a comma or )");
    // Format has to tell `\{\}` from `{}`, so it reads its template's escapes itself.
    queries.push(parseArgument(scanner, field, depth, name === "States.Format" && queries.length === 0));
  }
  const [least, most = least] = intrinsic.takes;
  if (queries.length < least || queries.length > most) {
    const count = least === most ? least : most === Infinity ? `at least ${least}` : `${least} to ${most}`;
    scanner.fail(`${name} takes ${count} argument${count === 1 ? "" : "s"}, not ${queries.length},`);
  }

  return (data, scope) => {
    const values = queries.map((query) => query(data, scope));
    try {
      return intrinsic.call(new Arguments(values));
    } catch (error) {
      if (!(error instanceof ArgumentError)) throw error;
      throw StateError.mistake("States.IntrinsicFailure", `${field}: ${name}: ${error.message}`);
    }
  };
}

function parseArgument(scanner: Scanner, field: string, depth: number, keepEscapes: boolean): InstantQuery {
  if (scanner.sees(/\$/y)) return readerOf(parsePath(scanner, "argument"), field);
  const value: Json | undefined = scanner.take(/'/y) ? parseString(scanner, keepEscapes) : scanner.scalar();
  return value === undefined ? parseCall(scanner, field, depth + 1) : () => value;
}

function parseString(scanner: Scanner, keepEscapes: boolean): string {
  const text = scanner.take(/(?:[^'\\]|\\['{}\\])*/y) ?? "";
  if (scanner.sees(/\\/y)) scanner.fail("a backslash may only escape ' { } and \\");
  scanner.expect(/'/y, "a closing '");
  return keepEscapes ? text : text.replace(/\\(.)/g, "$1");
}

import type { FieldPath } from "@failform/cli-kit/field-name";
import type { Json } from "../data/json.js";
import type { StateError } from "../failures/state-error.js";
import { isKnownAs } from "../failures/to-states-language.js";
import type { Fields } from "../fields/fields.js";
import { ARRAY } from "../fields/kinds.js";
import { suggest } from "../fields/suggest.js";

const RESERVED_PREFIX = /^States\.(?!Http\.StatusCode\.\d{3}$)/;
const RESERVED = `ALL TaskFailed Timeout HeartbeatTimeout Runtime DataLimitExceeded NoChoiceMatched
  ExceedToleratedFailureThreshold QueryEvaluationError IntrinsicFailure ParameterPathFailure
  ResultPathMatchFailure BranchFailed Permissions ItemReaderFailed ResultWriterFailed Http.Socket`
  .split(/\s+/)
  .map((name) => `States.${name}`);

/** The ErrorEquals of a retrier or catcher. */
export function loadErrorEquals(fields: Fields, isLast: boolean): (error: StateError) => boolean {
  const names = fields.required("ErrorEquals", ARRAY);
  if (names?.length === 0) fields.reject(["ErrorEquals"], "must not be empty");
  for (const [index, name] of (names ?? []).entries()) {
    const path = ["ErrorEquals", index];
    if (typeof name !== "string") fields.reject(path, "must be a string");
    if (name === "States.ALL" && (names?.length !== 1 || !isLast))
      fields.warn(path, "States.ALL must stand alone, in the last entry");
    checkErrorName(fields, path, name);
  }
  return (error) => (names ?? []).some((name) => isKnownAs(error, String(name)));
}

export function checkErrorName(fields: Fields, path: FieldPath, name: Json | undefined): void {
  if (typeof name !== "string" || !RESERVED_PREFIX.test(name) || RESERVED.includes(name)) return;
  const message = `the language has no error ${name}, and other names must not start with "States."`;
  fields.warn(path, message, suggest(name, RESERVED));
}

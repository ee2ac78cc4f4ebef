import type { Json } from "../data/json.js";
import { ARRAY } from "../fields/kinds.js";
import type { FieldPath, Fields } from "../fields/fields.js";
import { suggest } from "../fields/suggest.js";
import type { StateError } from "../failures/state-error.js";

const RESERVED = `ALL TaskFailed Timeout HeartbeatTimeout Runtime DataLimitExceeded NoChoiceMatched
  ExceedToleratedFailureThreshold QueryEvaluationError IntrinsicFailure ParameterPathFailure
  ResultPathMatchFailure BranchFailed Permissions ItemReaderFailed ResultWriterFailed Http.Socket`
  .split(/\s+/)
  .map((name) => `States.${name}`);

// A pod alternates between the two, so which one is seen is chance.
const PULL_FAILURES = ["ErrImagePull", "ImagePullBackOff"];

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
  return (error) =>
    error.error !== "States.Runtime" && (names ?? []).some((name) => matches(String(name), error));
}

export function checkErrorName(fields: Fields, path: FieldPath, name: Json | undefined): void {
  if (
    typeof name !== "string" ||
    !/^States\.(?!Http\.StatusCode\.\d{3}$)/.test(name) ||
    RESERVED.includes(name)
  )
    return;
  fields.warn(
    path,
    `the language has no error ${name}, and other names must not start with "States."`,
    suggest(name, RESERVED),
  );
}

function matches(name: string, { error, alias }: StateError): boolean {
  if (name === error || name === alias || name === "States.ALL") return true;
  if (name === "States.TaskFailed") return error !== "States.Timeout";
  return PULL_FAILURES.includes(name) && PULL_FAILURES.includes(error ?? "");
}

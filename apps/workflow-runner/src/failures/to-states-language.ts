import type { JsonObject } from "../data/json.js";
import type { StateError } from "./state-error.js";

// A pod alternates between the two, so which one is seen is chance.
const PULL_FAILURES = ["ErrImagePull", "ImagePullBackOff"];

/** A failure as the workflow sees it. */
export function errorOutputOf({ error, cause }: StateError): JsonObject {
  return { Error: error, Cause: cause };
}

/** Whether a name in ErrorEquals stands for this failure. */
export function isKnownAs(failure: StateError, name: string): boolean {
  if (failure.is("States.Runtime")) return false;
  if (name === failure.error || name === failure.alias || name === "States.ALL") return true;
  if (name === "States.TaskFailed") return !failure.is("States.Timeout");
  return PULL_FAILURES.includes(name) && PULL_FAILURES.includes(failure.error ?? "");
}

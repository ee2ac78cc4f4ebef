import { toEnvelope } from "@failform/error-envelope";
import type { Secrets } from "../credentials/secrets.js";
import { StateError } from "./state-error.js";
import { failures } from "./table.js";

/** What a resource of the user's own threw. */
export function fromResource(thrown: unknown, secrets: Secrets): StateError {
  const { error, cause, evidence } = StateError.fromEnvelope(toEnvelope(thrown, { secrets: secrets.values }));
  // The envelope's message may be cut or masked, and the workflow gets it whole.
  const { message, Cause }: { message?: unknown; Cause?: unknown } = Object(thrown);
  const whole = [message, Cause, thrown].filter((text) => typeof text === "string").find(Boolean);
  return error === "NonError"
    ? StateError.of("States.TaskFailed", whole ?? String(cause), evidence)
    : StateError.namedElsewhere(error, whole ?? cause, evidence);
}

/** Why the caller's signal aborted. */
export function fromAbort(reason: unknown): StateError {
  const why = toEnvelope(reason, { stack: false });
  if (failures.is(why, "Interrupted")) return StateError.fromEnvelope(why);
  const cause = why.name === "AbortError" ? null : why;
  return StateError.of("Interrupted", "the run was cancelled", { cause });
}

/** A RangeError is JavaScript refusing data that is too deep or too long; anything else is a bug of ours. */
export function fromUnexpected(cause: unknown): StateError {
  const fault = cause instanceof RangeError ? "user" : "internal";
  return StateError.of("States.Runtime", "the state could not be evaluated", { cause, fault });
}

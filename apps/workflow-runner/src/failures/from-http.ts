import { knownCause } from "@failform/diagnose";
import { toEnvelope } from "@failform/error-envelope";
import type { Secrets } from "../credentials/secrets.js";
import { StateError } from "./state-error.js";
import type { FailureName } from "./table.js";

type Target = { method: string; url: string };

const BY_STATUS: FailureName = "States.Http.StatusCode.<n>";

/** An answer outside 2xx. */
export function fromStatus(status: number, reason: string, body: string, target: Target): StateError {
  const retryable = status >= 500 || status === 408 || status === 429;
  const evidence = { details: { ...target, status }, excerpt: body, retryable };
  return StateError.namedElsewhere(BY_STATUS.replace("<n>", String(status)), reason, evidence);
}

export function fromNoAnswer(thrown: unknown, target: Target, secrets: Secrets): StateError {
  const error = toEnvelope(thrown, { stack: false, secrets: secrets.values });
  const message = `${target.method} ${target.url} failed: ${error.message}`;
  // One that says whose fault it is, such as a proxy's refusal, needs no explaining.
  const cause = error.fault ? error : (knownCause(error.message) ?? error);
  return StateError.of("States.TaskFailed", message, { cause, details: target });
}

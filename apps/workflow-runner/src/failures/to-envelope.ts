import { recognise } from "@failform/diagnose";
import type { Envelope } from "@failform/error-envelope";
import type { Secrets } from "../credentials/secrets.js";
import { asText } from "../data/json.js";
import { StateError } from "./state-error.js";
import type { FailureName } from "./table.js";

const WITHOUT_ERROR: FailureName = "WorkflowFailed";

/** A failure as it leaves the workflow, in an event or a result. */
export function envelopeOf(failure: unknown, secrets: Secrets): Envelope {
  /** Puts a state error into the envelope's shape, not yet masked or bounded. */
  function reshape(value: unknown): unknown {
    if (!(value instanceof StateError)) return value;
    const { error, cause, place, attempts, evidence } = value;
    const message = cause === null ? "" : asText(cause);
    return {
      ...evidence,
      // The envelope never masks a name, but this one is the workflow's own data.
      name: secrets.maskText(error || WITHOUT_ERROR),
      message: message.trim() ? message : `the workflow failed in state "${place?.state}"`,
      cause: reshape(evidence.cause) ?? null,
      possibleCause: reshape(evidence.possibleCause),
      errors: evidence.errors?.map(reshape),
      suppressed: evidence.suppressed?.map(reshape),
      phase: place?.state ?? null,
      details: { ...evidence.details, ...(place && { attempts, path: place.path }) },
    };
  }
  return recognise(reshape(failure), { secrets: secrets.values });
}

import { type Envelope, rootCause } from "@failform/error-envelope";
import { outlookOf } from "../../answer/outlook.js";
import { lookUp } from "../../catalogue/look-up.js";
import { focus } from "../../lines/line.js";

// The cluster tries these again whatever went wrong, and the rules call them retryable so that a wait gives it time to.
const ALWAYS_RETRIED =
  /^(?:Failed(?:Mount|Create\w*|Scheduling)|CreateContainer\w+|ProvisioningFailed|NotTriggerScaleUp)$/;

/** Whoever pastes a failure has waited already, so only its own words say whether more tries may help. */
export function withRetryByWords(failure: Envelope): Envelope {
  const { name, message } = rootCause(failure);
  if (!ALWAYS_RETRIED.test(name)) return failure;
  const { retryable } = lookUp([message], [])?.rule ?? outlookOf(focus(message));
  const settle = (level: Envelope): Envelope => ({
    ...level,
    retryable: level.retryable === false ? false : retryable,
    cause: level.cause && settle(level.cause),
  });
  return settle(failure);
}

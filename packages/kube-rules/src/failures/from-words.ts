import type { Envelope } from "@failform/error-envelope";
import type { Event } from "../objects.js";
import type { Reader } from "../reader.js";
import { failures } from "./table.js";

// A policy that said no will say it again. Anything else may pass: a full quota, a webhook that is down,
// a service account that is still being made.
const ADMISSION = /violates PodSecurity|denied (?:the )?request|security context constraint/;
const LIMITS = /must specify|usage per (?:Container|Pod)|request ratio/;
const VALIDATION = /is invalid|is being terminated/;

/** What is known about `words`, for the level that quotes them: a cause only if it says something new. */
export function knowledgeOf(
  words: string,
  reader: Reader,
): Pick<Envelope, "cause" | "code" | "hint" | "fault" | "culprit"> {
  const root = reader.knownCause(words);
  if (!root) return { cause: null };
  if (!words.includes(root.message)) return { cause: root };
  return {
    cause: null,
    code: root.code,
    ...(root.fault && { fault: root.fault }),
    ...(root.culprit && { culprit: root.culprit }),
    ...(root.hint && { hint: root.hint }),
  };
}

/** A component's words, without what gRPC wraps them in. */
export function plainWords(message = ""): string {
  return message.replace(/rpc error: code = \w+ desc = /g, "");
}

/** The API's refusal to create an object, whether a controller or the caller asked. */
export function failedCreate(words: string, reader: Reader): Envelope {
  const message = words.replace(/^Error creating: |^create Pod \S+ in StatefulSet \S+ failed error: /i, "");
  return failures.envelope("FailedCreate", message, {
    fault: /failed calling webhook|Internal error/.test(message) ? "infrastructure" : "user",
    retryable: ![ADMISSION, LIMITS, VALIDATION].some((policy) => policy.test(message)),
    ...knowledgeOf(message, reader),
  });
}

/** A warning that no rule knows, in its own words. */
export function warnedOf({ reason, message }: Event, reader: Reader): Envelope {
  const words = plainWords(message);
  return failures.envelope("ResourceFailed", words, { code: reason, ...knowledgeOf(words, reader) });
}

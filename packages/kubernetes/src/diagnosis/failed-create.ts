import type { Envelope } from "@failform/error-envelope";
import { knowledgeOf } from "./known-cause.js";

// A policy that said no will say it again. Anything else may pass: a full quota, a webhook that is down,
// a service account that is still being made.
const POLICY =
  /violates PodSecurity|denied (?:the )?request|must specify|usage per (?:Container|Pod)|request ratio|security context constraint|is invalid|is being terminated/;

/** The API's refusal to create an object, whether a controller or the caller asked. */
export function failedCreate(words: string): Envelope {
  const message = words.replace(/^Error creating: |^create Pod \S+ in StatefulSet \S+ failed error: /i, "");
  return {
    name: "FailedCreate",
    message,
    phase: "create",
    fault: /failed calling webhook|Internal error/.test(message) ? "infrastructure" : "user",
    retryable: !POLICY.test(message),
    ...knowledgeOf(message),
  };
}

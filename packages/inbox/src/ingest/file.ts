import { type Rule, recognise } from "@failform/diagnose";
import { fingerprint, groupingOf, rootCause } from "@failform/error-envelope";
import { facetsOf } from "@failform/runtime/facets";
import type { Filing } from "../store/arrival.js";

const MAX_ENVELOPE_BYTES = 64 * 1024;
const ROUTE = /^[A-Z]{3,7} \//;

/** Masks and bounds an envelope, names its known cause, and works out what it is filed under. */
export function file(
  envelope: unknown,
  subject: string,
  { rules, secrets }: { rules?: readonly Rule[]; secrets?: string[] },
): Filing & { fingerprint: string; phase?: string; fault?: string } {
  const data = recognise(envelope, { rules, secrets, maxBytes: MAX_ENVELOPE_BYTES });
  // Stored reports have their route only there, and a repeat must join them.
  if (data.phase === "request" && ROUTE.test(subject)) data.details = { route: subject, ...data.details };
  const grouping = groupingOf(data);
  const { phase, fault, hint } = facetsOf(data);
  return { data, root: rootCause(data), grouping, fingerprint: fingerprint(grouping), phase, fault, hint };
}

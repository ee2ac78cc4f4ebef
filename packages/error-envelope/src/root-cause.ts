import { isEnvelope } from "./capture/facts.js";
import { type Envelope, pathOf } from "./envelope.js";
import { toEnvelope } from "./to-envelope.js";

/**
 * The end of the path that follows `cause`, or else the first of `errors`.
 *
 * @example
 * if (rootCause(error).code === "ECONNREFUSED") await startDatabase();
 */
export function rootCause(failure: Envelope | Error): Envelope {
  const root = isEnvelope(failure) ? pathOf(failure).at(-1) : undefined;
  if (isEnvelope(root)) return root;
  const envelope = toEnvelope(failure);
  return pathOf(envelope).at(-1) ?? envelope;
}

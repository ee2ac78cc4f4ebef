import { type Envelope, rootCause } from "@failform/error-envelope";
import { explain } from "./explain.js";
import { failures } from "./failures/table.js";

/**
 * The cause in the catalogue that some words of a tool stand for, ready to go under a failure that quotes them.
 * Null if they are not a known cause. It has no excerpt and no line number, as those would only repeat the words.
 *
 * @example
 * throw new Failure("PullFailed", `cannot pull ${image}`, { cause: knownCause(stderr) });
 */
export function knownCause(words: string): Envelope | null {
  const {
    excerpt: _,
    excerptLine: ___,
    details: { line: __, ...details } = {},
    ...root
  } = rootCause(explain(words));
  // The catalogue gives a code and a hint. Node.js and gRPC give only a code, and binary input is no cause.
  if (!(root.culprit || (root.code && root.hint)) || failures.is(root, "NoCauseFound")) return null;
  return Object.keys(details).length > 0 ? { ...root, details } : root;
}

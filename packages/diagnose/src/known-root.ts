import { type Envelope, rootCause } from "@failform/error-envelope";
import { withoutLineNumber } from "@failform/runtime/levels";
import { failures } from "./failures/table.js";

/** The root of an answer, without its place in the text, if the catalogue knows it. */
export function knownRootOf(answer: Envelope): Envelope | null {
  const { excerpt: _, excerptLine: __, ...root } = rootCause(answer);
  // The catalogue gives a code and a hint. Node.js and gRPC give only a code, and binary input is no cause.
  if (root.guessed || !(root.culprit || (root.code && root.hint)) || failures.is(root, "NoCauseFound"))
    return null;
  return withoutLineNumber(root);
}

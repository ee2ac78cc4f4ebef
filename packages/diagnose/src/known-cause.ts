import { type Envelope, rootCause } from "@failform/error-envelope";
import { explain } from "./explain.js";

/**
 * The cause in the catalogue that some words of a tool stand for, ready to go under a failure that quotes them.
 * Null if they are not a known cause. It has no excerpt and no line number, as those would only repeat the words.
 *
 * @example
 * throw new Failure("PullFailed", `cannot pull ${image}`, { cause: knownCause(stderr) });
 */
export function knownCause(words: string): Envelope | null {
  const { excerpt: _, details: { line: __, ...details } = {}, ...root } = rootCause(explain(words));
  // Whatever the catalogue knows has a code. So has input that cannot be read, which is no cause.
  if (root.code === undefined || root.name === "NoCauseFound") return null;
  return Object.keys(details).length > 0 ? { ...root, details } : root;
}

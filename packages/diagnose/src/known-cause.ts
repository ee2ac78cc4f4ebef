import type { Envelope } from "@failform/error-envelope";
import { explain } from "./explain.js";
import { knownRootOf } from "./known-root.js";

/**
 * The cause in the catalogue that some words of a tool stand for, ready to go under a failure that quotes them.
 * Null if they are not a known cause. It has no excerpt and no line number, as those would only repeat the words.
 *
 * @example
 * throw new Failure("PullFailed", `cannot pull ${image}`, { cause: knownCause(stderr) });
 */
export function knownCause(words: string): Envelope | null {
  return knownRootOf(explain(words));
}

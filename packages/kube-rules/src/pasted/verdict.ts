import type { Envelope } from "@failform/error-envelope";
import type { Event } from "../objects.js";

/**
 * How much a failure explains, most first. A `symptom` has words of its own, but often a cause elsewhere. A `bare`
 * one says only that something fails, and a `faint` one may be over, or harmless.
 */
const STRENGTHS = ["stated", "symptom", "bare", "faint"] as const;
export type Strength = (typeof STRENGTHS)[number];

/** What is wrong with a pasted object. */
export interface Verdict {
  failure: Envelope;
  strength: Strength;
  /** The event that says it, if its status does not. */
  event?: Event;
}

/** Of equals, the first. */
export function strongest<T extends { strength: Strength }>(all: (T | undefined)[]): T | undefined {
  return STRENGTHS.map((strength) => all.find((each) => each?.strength === strength)).find(Boolean);
}

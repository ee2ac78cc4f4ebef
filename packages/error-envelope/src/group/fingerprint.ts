import { isPlain } from "../capture/access.js";
import type { Envelope } from "../envelope.js";
import { type Grouping, groupingOf } from "./grouping.js";

// Fingerprints are stored, so any change to what this folder computes needs a new version.
const VERSION = 2;
// `1 file` is as `2 files`.
const PLURAL = /s\b(?<=# [a-z]{2,30}s)/g;
const FINGERPRINT = /^\d:[\da-f]{16}$/;

/**
 * A key that is the same for every occurrence of one root cause, whichever app met it: a hash of its `Grouping`.
 *
 * @example
 * const key = fingerprint(new Error("user 7 has no billing profile"));
 * key === fingerprint(new Error("user 31 has no billing profile")); // true
 */
export function fingerprint(failure: Envelope | Error | Grouping): string {
  const { by, what, where } = isGrouping(failure) ? failure : groupingOf(failure);
  if (by === "groupKey" && FINGERPRINT.test(what)) return what;
  const identity = [by, by === "groupKey" ? what : what.replace(PLURAL, ""), ...where].join("\n");
  return `${VERSION}:${hash32(identity, 0x9e3779b1)}${hash32(identity, 0x85ebca6b)}`;
}

function isGrouping(value: unknown): value is Grouping {
  return (
    isPlain(value) && !("message" in value) && typeof value.what === "string" && Array.isArray(value.where)
  );
}

/** Multiply and shift, since this entry may not import a cryptographic hash. */
function hash32(text: string, multiplier: number): string {
  // Two more rounds spread the last characters over all the bits.
  const padded = `${text}\0\0`;
  let state = text.length;
  for (let index = 0; index < padded.length; index++) {
    state = Math.imul(state ^ padded.charCodeAt(index), multiplier);
    state ^= state >>> 15;
  }
  return (state >>> 0).toString(16).padStart(8, "0");
}

// What a request's body comes apart into, whichever protocol it is in.
import type { Rejection } from "./incoming.js";

/** Why a whole request is not taken. */
export interface Refusal {
  status: number;
  detail: string;
}

/** A report or an event, not yet checked. `defaults` are the attributes of one that is only its data. */
interface Candidate {
  item: unknown;
  defaults?: Record<string, unknown>;
  /** It is a repeat if its source has a report whose id is this and more hex digits, as its own must be. */
  echoOf?: string;
}

/** Something that is well formed, and no failure. Its kind is a metric's label, so it is one of a fixed few. */
interface Skipped {
  skipped: string;
}

/** Of one request. A protocol may stop there by itself, to spend no work on what would be rejected. */
export const MAX_REPORTS = 10_000;
export const TOO_MANY = { detail: `a request makes at most ${MAX_REPORTS} reports` };

/** Nothing has come of the work so far, and others may have their turn. */
export const PAUSE = { pause: true } as const;

/** A rejection costs only its own item. A refusal ends the request, of which nothing is then stored. */
export type Part = Candidate | Skipped | Rejection | Refusal | typeof PAUSE;

export type Parse = (bytes: Buffer) => Body | Refusal;

export interface Body {
  /** Others are served between two parts, so slow work belongs in the iteration. */
  parts: Iterable<Part>;
  /** All the text that the parts hold. One search of it for secrets spares most requests one for each field. */
  texts?: string[];
}

export type Details = Record<string, string | number | boolean | null>;

/** One failure, and what is known about why. Readers must allow fields that are not listed here. */
export interface Envelope {
  /** The stable kind that code matches on, such as `ErrImagePull`. */
  name: string;
  /** What happened at this level. Never empty. */
  message: string;
  /** What is known to have caused it. */
  cause: Envelope | null;
  /** The step that was running, such as `provision`. */
  phase: string | null;
  /** The native code, such as `ECONNREFUSED`. */
  code?: string;
  /** Whether the same attempt would plausibly work later. Absent when unknown. */
  retryable?: boolean;
  /** Who has to act: `user`, `infrastructure` or `internal`. */
  fault?: string;
  /** What to try next. */
  hint?: string;
  /** On a root cause that was picked from a log on weak evidence. Its `possibleCause` is the next best. */
  guessed?: true;
  /** On a root cause with a `code`, the one thing at fault, such as `db:5432`. It then groups by those two. */
  culprit?: string;
  /** Failures with the same key are one cause, whatever they say. The outermost counts. */
  groupKey?: string;
  /** Flat facts, such as an exit code or a port. */
  details?: Details;
  /** The log lines that show it. */
  excerpt?: string;
  /** Which line of the excerpt says it, from 1. */
  excerptLine?: number;
  /** Frames only. */
  stack?: string;
  /** The members, when several things failed; most important first. */
  errors?: Envelope[];
  /** What else failed while handling it, such as a cleanup. */
  suppressed?: Envelope[];
  /** Correlated, not proven. Never used to match, retry or group. */
  possibleCause?: Envelope;
  /** What was cut to fit, by field: levels, members or characters. */
  omitted?: Record<string, number>;
}

export type TextField = "message" | "code" | "hint" | "culprit" | "groupKey" | "excerpt" | "stack";

export const MAX_DEPTH = 32;

export const SIDE_FIELDS = ["errors", "suppressed", "possibleCause"];
/** The optional fields that a `Failure` takes as they are given. */
export const FACT_FIELDS = [
  "code",
  "retryable",
  "fault",
  "hint",
  "guessed",
  "culprit",
  "groupKey",
  "details",
  "excerpt",
  "excerptLine",
  "omitted",
  ...SIDE_FIELDS,
];
export const FIELDS = ["name", "message", "cause", "phase", "stack", ...FACT_FIELDS];

/** The levels from the top to the root cause. */
export function pathOf(envelope: Envelope): Envelope[] {
  const path = new Set<Envelope>();
  let level: Envelope | undefined = envelope;
  while (level && !path.has(level)) {
    path.add(level);
    level = level.cause ?? level.errors?.[0];
  }
  return [...path];
}

export function noteOmitted(envelope: Envelope, field: string, count: number): void {
  if (count > 0)
    envelope.omitted = { ...envelope.omitted, [field]: (envelope.omitted?.[field] ?? 0) + count };
}

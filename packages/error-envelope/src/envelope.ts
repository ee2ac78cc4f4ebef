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
  details?: Details;
  /** The log lines that show it. */
  excerpt?: string;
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

export const MAX_DEPTH = 32;

export const FIELDS: string[] =
  "name message cause phase code retryable fault hint details excerpt stack errors suppressed possibleCause omitted".split(
    " ",
  );

export function noteOmitted(envelope: Envelope, field: string, count: number): void {
  if (count > 0)
    envelope.omitted = { ...envelope.omitted, [field]: (envelope.omitted?.[field] ?? 0) + count };
}

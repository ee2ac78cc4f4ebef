import type { Envelope } from "@failform/error-envelope";

/** A copy with every level changed: those on the path to the root cause, and those beside it. */
export function mapLevels(level: Envelope, change: (level: Envelope) => Envelope): Envelope {
  const { cause, errors, suppressed, possibleCause } = level;
  const map = (other: Envelope): Envelope => mapLevels(other, change);
  return change({
    ...level,
    cause: cause && map(cause),
    ...(errors && { errors: errors.map(map) }),
    ...(suppressed && { suppressed: suppressed.map(map) }),
    ...(possibleCause && { possibleCause: map(possibleCause) }),
  });
}

/** One level without its line's number, for a text that the reader never sees from its start. */
export function withoutLineNumber({ details: { line: _, ...details } = {}, ...level }: Envelope): Envelope {
  return Object.keys(details).length > 0 ? { ...level, details } : level;
}

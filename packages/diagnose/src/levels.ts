import type { Envelope } from "@failform/error-envelope";

const MAX_LEVELS = 8;

/** The root cause, and then the nearest levels above it. */
export function levelsFromRoot(envelope: Envelope): Envelope[] {
  const levels: Envelope[] = [];
  for (let level: Envelope | undefined = envelope; level; level = level.cause ?? level.errors?.[0])
    levels.unshift(level);
  return levels.slice(0, MAX_LEVELS);
}

/** A copy with its root cause changed. */
export function withRoot(level: Envelope, change: (root: Envelope) => Envelope): Envelope {
  const [first, ...others] = level.errors ?? [];
  if (level.cause) return { ...level, cause: withRoot(level.cause, change) };
  return first ? { ...level, errors: [withRoot(first, change), ...others] } : change(level);
}

import type { Envelope } from "@failform/error-envelope";

const MAX_LEVELS = 8;

/** The levels of an envelope or a finding, from the top to the root cause. */
export function pathOf<Level extends { cause?: Level | null; errors?: Level[] }>(top: Level): Level[] {
  const path: Level[] = [];
  for (let level: Level | undefined = top; level; level = level.cause ?? level.errors?.[0]) path.push(level);
  return path;
}

/** The root cause, and then the nearest levels above it. */
export function levelsFromRoot(envelope: Envelope): Envelope[] {
  return pathOf(envelope).reverse().slice(0, MAX_LEVELS);
}

/** A copy with its root cause changed. */
export function withRoot(level: Envelope, change: (root: Envelope) => Envelope): Envelope {
  const [first, ...others] = level.errors ?? [];
  if (level.cause) return { ...level, cause: withRoot(level.cause, change) };
  return first ? { ...level, errors: [withRoot(first, change), ...others] } : change(level);
}

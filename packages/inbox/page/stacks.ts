// Decides which frames of a failure are shown without a click, and where.
import type { Envelope } from "@failform/error-envelope";
import { type Frame, readStack, type Stack } from "./frames.js";

export interface ShownStack extends Stack {
  level: Envelope;
  /** The app's own frames, or else the top few, less those that another level shows. */
  first: Frame[];
}

export interface Stacks {
  /** The one that goes with the root cause: the nearest to it that has the app's own frames, if any has. */
  lead?: ShownStack;
  /** Those that stay with their levels. */
  others: Map<Envelope, ShownStack>;
}

const TOP_FEW = 3;

export function stacksOf(top: Envelope): Stacks {
  const seen = new Set<string>();
  const all = levelsOf(top).flatMap((level) => {
    if (!level.stack?.trim()) return [];
    const stack = readStack(level.stack);
    return { ...stack, level, first: takeUnseen(stack.frames, seen) };
  });
  const path = pathOf(top);
  const known = all.filter(({ level }) => path.includes(level));
  const lead = known.find(({ frames }) => frames.some(({ isOwn }) => isOwn)) ?? known[0];
  return { lead, others: new Map(all.filter((one) => one !== lead).map((one) => [one.level, one])) };
}

/** A wrapper shares its outer frames with its cause, and a recursion repeats its own. */
function takeUnseen(frames: Frame[], seen: Set<string>): Frame[] {
  const own = frames.filter(({ isOwn }) => isOwn);
  const telling = own.length > 0 ? own : frames.slice(0, TOP_FEW);
  const unseen = telling.filter(({ name, place }) => {
    const key = `${name}\n${place}`;
    return !seen.has(key) && seen.add(key);
  });
  // Without the innermost, its caller would pass for the place of the failure.
  return unseen.length > 0 ? [...new Set([...telling.slice(0, 1), ...unseen])] : [];
}

/** The root cause first, then up to the top, and then all that stands beside those. */
function levelsOf(top: Envelope): Envelope[] {
  const path = pathOf(top);
  const beside = path
    .flatMap(({ errors = [], possibleCause = [], suppressed = [] }) =>
      [errors, possibleCause, suppressed].flat(),
    )
    .filter((level) => !path.includes(level));
  return [...path, ...beside.flatMap(levelsOf)];
}

function pathOf(level: Envelope): Envelope[] {
  const next = level.cause ?? level.errors?.[0];
  return next ? [...pathOf(next), level] : [level];
}

import type { Envelope } from "../envelope.js";
import { sanitize } from "../mask/sanitize.js";
import { shorten } from "../text/shorten.js";
import { isAnonymous, ownFrames } from "./frame.js";
import { withoutIds } from "./ids.js";
import { shapeOf } from "./shape.js";
import { isCommand, saysNothing } from "./terse.js";

/** The details that say what was running, or being called. */
const PLACES = [
  "namespace",
  "workload",
  "container",
  "image",
  "workflow",
  "workflowState",
  "script",
  "command",
  "url",
];
// The rest is new with each release, or each request.
const LASTING_PART: Partial<Record<string, RegExp>> = {
  image: /^[^@]*?(?=:[^/]*$|@|$)/,
  url: /\/\/[^/?]*|$/,
};
// These strike whichever code happens to be running.
const EXHAUSTED = ["ENOMEM", "EMFILE"];
const MAX_LENGTH = 300;

/** A mistake is in its function, whoever calls that and wherever it runs. */
export function placeOfBug(path: Envelope[]): string[] {
  const frames = framesOf(path.slice(-1), path);
  return frames.length > 0 ? frames : [...placeOfFailure(path), ...routeOf(path)];
}

/** What was running. Below that, the code that failed, and the nearest level that says what it was doing. */
export function placeOfFailure(path: Envelope[]): string[] {
  const levels = path.toReversed();
  const places = levels.map(placesOf);
  const first = places.findIndex((list) => list.length > 0);
  const below = levels.slice(0, first < 0 ? undefined : first);
  const { code = "", details, message: rootMessage = "" } = levels[0] ?? {};
  const frames = details?.product || EXHAUSTED.includes(code) ? [] : framesOf(below, path);
  // A wrapper often quotes what it wraps.
  const shapes = below
    .slice(1, 4)
    .map(({ message }) => shapeOf(sanitize(shorten(message.replace(rootMessage, ""), MAX_LENGTH))));
  const doing = shapes.find((shape) => !saysNothing(shape));
  const where = [...new Set([...frames, ...(doing ? [doing] : []), ...places.flat()])];
  return where.length > 0 ? where : lastWordsOf(levels[0]);
}

/** A log in which no cause was found has only its last lines to be told by. */
function lastWordsOf(root: Envelope | undefined): string[] {
  if (root?.name !== "NoCauseFound" || !root.excerpt) return [];
  return [shapeOf(sanitize(root.excerpt.slice(-2000))).slice(-MAX_LENGTH)];
}

/** A function with no name is told from the others in its file by its caller, or its route. */
function framesOf(levels: Envelope[], path: Envelope[]): string[] {
  for (const { stack } of levels) {
    const frames = ownFrames(stack);
    if (frames[0]) return isAnonymous(frames[0]) ? [...frames, ...routeOf(path)] : frames;
  }
  return [];
}

function routeOf([top]: Envelope[]): string[] {
  return top?.details?.route ? [`route ${withoutIds(String(top.details.route).slice(0, MAX_LENGTH))}`] : [];
}

function placesOf({ details = {} }: Envelope): string[] {
  return PLACES.flatMap((key) => {
    const whole = shorten(String(details[key] ?? ""), MAX_LENGTH);
    const value = LASTING_PART[key]?.exec(whole)?.[0] ?? whole;
    return value && (key !== "command" || isCommand(value)) ? `${key} ${withoutIds(value)}` : [];
  });
}

import { focus } from "../lines/line.js";
import type { Log, Span } from "../lines/log.js";
import type { Scored } from "./score.js";
import { SUCCESS } from "./signals/noise.js";
import { GOOD_END, QUIET_END } from "./signals/success.js";

/** Below this, a line only hints at a failure. */
const SURE_WEIGHT = 4.5;
const END_LINES = 6;
const NEAR_END = { once: 5, repeated: 15 };
const OUTLIVED_WEIGHT = 6;

/** Whether anything shows that the run failed, and did not only warn or recover. */
export function showsFailure(log: Log, all: Scored[], span: Span): boolean {
  const isOver = endsWell(log, all, span);
  return all.some((one) => {
    if (one.kind === "doubt") return !isOver && lasts(log, one, span);
    return !(isOver || (one.isOutlived && one.kind !== "block")) || one.weight >= OUTLIVED_WEIGHT;
  });
}

/** Whether the line is no more than a guess, whatever else there is. `rivals` tell of some other failure. */
export function isWeak(log: Log, best: Scored, rivals: Scored[], span: Span): boolean {
  const hasEnded = rivals.some(({ kind, index }) => kind === "announcement" && index > best.index);
  // Output of one command may well be followed by another's success.
  if (best.kind === "block" ? endsWell(log, [best, ...rivals], span) : best.isOutlived && !hasEnded)
    return true;
  const others = rivals.filter(({ kind }) => kind !== "announcement");
  // With nothing else to choose from, nothing was guessed.
  const isShort = span.end - span.start <= (best.kind === "doubt" ? 1 : 2);
  if (isShort && others.length === 0) return false;
  const isAlone = others.every(({ kind, isVague }) => kind === "doubt" || isVague);
  if (best.known && isAlone && (best.kind !== "doubt" || best.repeats > 1)) return false;
  return best.kind === "doubt" || best.weight < SURE_WEIGHT;
}

/** The run says that it went well, and nothing after that says otherwise. */
function endsWell(log: Log, all: Scored[], span: Span): boolean {
  const from = Math.max(span.start, span.end - END_LINES);
  const end = log.find(span.end - 1, from, ({ body }) => GOOD_END.test(focus(body)));
  const isQuiet = QUIET_END.test(focus(log.at(span.end - 1).body));
  if (isQuiet && all.every(({ kind, isOutlived }) => kind === "doubt" || isOutlived)) return true;
  return end !== undefined && !all.some(({ index, kind }) => index >= end && kind !== "doubt");
}

/** A warning is a sign of a fault if it keeps coming, or if it is about the last thing said. */
function lasts(log: Log, { index, weight, repeats }: Scored, span: Span): boolean {
  const { severity, shown, text } = log.at(index);
  if (weight <= 1.5 || span.end - index > (repeats > 1 ? NEAR_END.repeated : NEAR_END.once)) return false;
  // A service goes on with its other work.
  if (repeats > 1 && /^\d/.test(shown) && shown !== text) return true;
  if (severity === "info" ? repeats === 1 : severity === undefined && weight <= 2) return false;
  return log.find(index + 1, span.end, ({ body }) => SUCCESS.test(focus(body))) === undefined;
}

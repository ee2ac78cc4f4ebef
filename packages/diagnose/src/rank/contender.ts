import type { Log } from "../lines/log.js";
import { isSymptom } from "./first-cause.js";
import { CERTAIN_WEIGHT, NATIVE } from "./rate.js";
import type { Scored } from "./score.js";
import { givesReason } from "./signals/reason.js";

/** A rival that scores within this of the winner might as well have won. */
const MARGIN = 0.5;
const NEAR = { sameFailure: 3, before: 12 };
// What a rival must weigh: a warning with a reason, and an error with one.
const WEIGHT = { warning: 2.9, error: 5.3 };

/** Another line that may as well be the cause, so that the best one is only a guess. */
export function contenderOf(log: Log, best: Scored, rivals: Scored[]): Scored | undefined {
  const isOpen = best.kind === "statement" || (best.kind === "exception" && best.known !== undefined);
  if (!isOpen || best.weight >= (best.known ? NATIVE.weight : CERTAIN_WEIGHT)) return undefined;
  return rivals.find((rival) => {
    if (rival.kind === "announcement" || rival.isVague || rival.isOutlived) return false;
    if (best.known && rival.known === best.known) return false;
    if (isSymptom(log, rival) && !isSymptom(log, best)) return false;
    return isAsLikely(rival, best) || mayExplain(log, rival, best);
  });
}

function isAsLikely(rival: Scored, best: Scored): boolean {
  if (rival.score < best.score - MARGIN) return false;
  // Errors in a row are one failure, told in steps.
  if (!best.known) return Math.abs(rival.index - best.index) > NEAR.sameFailure;
  return rival.known !== undefined && rival.index < best.index;
}

/** Being known makes a line win, but a reason that the catalogue lacks may be the one behind it. */
function mayExplain(log: Log, rival: Scored, best: Scored): boolean {
  if (!best.known || rival.known || !givesReason(log.at(rival.index))) return false;
  if (!isSymptom(log, best)) return rival.index > best.index && log.at(rival.index).severity === "fatal";
  if (rival.index > best.index) return rival.index > best.index + 1 && rival.weight >= WEIGHT.error;
  return best.index - rival.index <= NEAR.before && rival.weight >= WEIGHT.warning;
}

import type { Envelope } from "@failform/error-envelope";
import type { FailureName } from "../failures/table.js";
import { withRoot } from "../levels.js";
import type { Known } from "./known.js";

/** Labels the root as a guess. Advice for the wrong line is worse than none, so no level keeps any. */
export function asGuess(envelope: Envelope, nextBest: Envelope | undefined): Envelope {
  return withRoot(withoutAdvice(envelope), (root) => ({
    ...root,
    guessed: true,
    possibleCause: nextBest && withoutAdvice(nextBest),
  }));
}

/** A guess stays in the log's own words. It keeps its culprit, so that it still joins the rest of its outage. */
export function onlyGrouping(known: Known | undefined): Known | undefined {
  const { code, culprit } = known ?? {};
  return culprit ? { name: "Error" satisfies FailureName, code, culprit } : undefined;
}

function withoutAdvice({ hint: _, retryable: __, fault: ___, ...level }: Envelope): Envelope {
  return {
    ...level,
    cause: level.cause && withoutAdvice(level.cause),
    errors: level.errors?.map(withoutAdvice),
  };
}

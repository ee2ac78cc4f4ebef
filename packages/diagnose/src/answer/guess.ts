import type { Envelope } from "@failform/error-envelope";
import { withRoot } from "../levels.js";

/** Labels the root as a guess. Advice for the wrong line is worse than none, so no level keeps any. */
export function asGuess(envelope: Envelope, nextBest: Envelope | undefined): Envelope {
  return withRoot(withoutAdvice(envelope), (root) => ({
    ...root,
    guessed: true,
    possibleCause: nextBest && withoutAdvice(nextBest),
  }));
}

function withoutAdvice({ hint: _, retryable: __, fault: ___, ...level }: Envelope): Envelope {
  return {
    ...level,
    cause: level.cause && withoutAdvice(level.cause),
    errors: level.errors?.map(withoutAdvice),
  };
}

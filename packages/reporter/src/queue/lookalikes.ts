import { remembering } from "@failform/runtime/remember";

interface Seen {
  cause: string;
  /** Each is undefined once the same cause was seen with another. */
  numbers: (string | undefined)[];
}

const NUMBER_OR_ID = /\b[\da-f][\da-f-]{15,}|\d+/g;
// That 502 and 503 are one cause says nothing of 404.
const MAY_BE_STATUS = /^[45]\d\d$/;
const MAX_WORDINGS = 100;
const MAX_CAUSES_A_WORDING = 100;

/**
 * Spares a storm the recognising of each failure, which costs more than all else. Failures in the same words have
 * the same cause if they differ only in numbers that have been seen not to matter.
 */
export class Lookalikes {
  private readonly seenWith = remembering((): Seen[] => [], MAX_WORDINGS);

  causeOf(failure: string, workOut: () => string): string {
    const numbers = failure.match(NUMBER_OR_ID) ?? [];
    const seen = this.seenWith(failure.replace(NUMBER_OR_ID, "0"));
    const fits = (own: string | undefined, at: number): boolean =>
      own === undefined ? !MAY_BE_STATUS.test(numbers[at] ?? "") : own === numbers[at];
    const alike = seen.find((one) => one.numbers.every(fits));
    if (alike) return alike.cause;

    const cause = workOut();
    const same = seen.find((one) => one.cause === cause);
    if (same) same.numbers = same.numbers.map((own, at) => (own === numbers[at] ? own : undefined));
    else if (seen.length < MAX_CAUSES_A_WORDING) seen.push({ cause, numbers });
    return cause;
  }
}

import { shorten } from "@failform/error-envelope/text";
import type { JSX } from "preact";
import type { CauseChange } from "../../src/answers.js";
import { duration, exactTime } from "../format.js";
import { Few } from "./few.js";
import { keyOf } from "./report-list.js";

/** What changed shortly before. Nothing but the time ties it to the cause, so it looks like every other guess. */
export function Changes({ changes }: { changes: CauseChange[] }): JSX.Element | null {
  if (changes.length === 0) return null;
  return (
    <section class="beside possible changes" aria-label="Possible causes">
      <p class="beside-head">
        <strong>Possible {changes.length > 1 ? "causes" : "cause"}</strong> changed shortly before; not proven
      </p>
      <Few label="Changes">
        {changes.map((change) => {
          const { source, subject, environment, shares } = change;
          const origin = [source, subject, environment].flatMap((name) => (name ? shorten(name, 40) : []));
          const shared = shares.map((share) => (share === "source" ? "the same app" : "the same subject"));
          return (
            <li key={keyOf(change)}>
              <b title={exactTime(timeOf(change))}>{duration(change.secondsBefore)} before:</b>{" "}
              {wordsOf(change)} <span class="quiet small">{[...origin, ...shared].join(" · ")}</span>
            </li>
          );
        })}
      </Few>
    </section>
  );
}

/** The likeliest, in a line. */
export function PossibleCause({ change }: { change: CauseChange }): JSX.Element {
  return (
    <p class="possible guess line">
      <b>Possible cause</b> <span class="if-wide">{duration(change.secondsBefore)} before: </span>
      {wordsOf(change)}
    </p>
  );
}

export function wordsOf({ data }: CauseChange): string {
  return shorten(data.message, 200);
}

export function timeOf({ time, received }: CauseChange): number {
  return Math.min(Date.parse(time), Date.parse(received));
}

import type { Grouping } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import type { JSX } from "preact";

const SHOWN_CHARACTERS = 300;

/** The reason, and what to call a grouping's `what` and `where`. */
const REASONS: Record<Grouping["by"], [string, string, string?]> = {
  groupKey: ["Their senders gave them the same group key.", "Key"],
  culprit: ["They show the same trouble with the same culprit, in whatever words.", "Trouble", "Culprit"],
  message: ["Their root causes say the same, apart from the numbers, ids and values shown as #.", "Words"],
  place: ["Their root causes say the same, and they happened in the same place.", "Words", "Place"],
};
const NO_PLACE =
  "Their root causes say the same. That says little, and nothing says where they happened, so this may be several faults. A sender can tell them apart with a groupKey.";
const BEFORE_UPGRADE =
  "An earlier release grouped them by their root cause's words, and they were resolved. New reports like them go to a related cause, which this one joins if the same words come again.";

/** Why a cause's own reports are together. */
export function WhyTogether({ grouping }: { grouping: Grouping | null }): JSX.Element {
  if (!grouping) return <p>{BEFORE_UPGRADE}</p>;
  const { by, what, where } = grouping;
  const [reason, whatLabel, whereLabel] = REASONS[by];
  const rows = [[whatLabel, [what]] as const, [whereLabel, where] as const];
  return (
    <>
      <p>{by === "place" && where.length === 0 ? NO_PLACE : reason}</p>
      <dl class="table">
        {rows.map(
          ([label, values]) =>
            values.length > 0 && (
              <div key={label}>
                <dt>{label}</dt>
                <dd class="values">
                  {values.map((value) => (
                    <code key={value}>{shorten(value, SHOWN_CHARACTERS)}</code>
                  ))}
                </dd>
              </div>
            ),
        )}
      </dl>
    </>
  );
}

/** The same in a line. */
export function groupedBy(grouping: Grouping | null): string {
  if (!grouping) return "Grouped by an earlier release";
  return shorten(`Grouped by ${[grouping.what, ...grouping.where].join(" · ")}`, SHOWN_CHARACTERS);
}

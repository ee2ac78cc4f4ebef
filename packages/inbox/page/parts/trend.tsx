import type { JSX } from "preact";
import type { Cause } from "../../src/answers.js";
import { counted, shortTime } from "../format.js";
import { timeOf, wordsOf } from "./changes.js";
import { keyOf } from "./report-list.js";

const HEIGHT = 100;

interface TrendProps {
  cause: Cause;
  /** The least count that fills the height. Beside other trends, a single report must not look like an outage. */
  scale?: number;
}

export function Trend({ cause: { trend, changes }, scale = 1 }: TrendProps): JSX.Element {
  const { counts } = trend;
  const marks = changes
    .map((change) => ({ change, step: (timeOf(change) - startOf(trend, 0)) / (trend.stepSeconds * 1000) }))
    .filter(({ step }) => step >= 0 && step <= counts.length);
  const marked = marks.length > 0 ? `; ${counted(marks.length, "change")} marked as a possible cause` : "";
  const peak = Math.max(...counts, scale);
  const total = counts.reduce((sum, count) => sum + count, 0);
  return (
    <svg
      class="trend"
      viewBox={`0 0 ${counts.length * 10} ${HEIGHT}`}
      preserveAspectRatio="none"
      role="img"
      aria-label={`${counted(total, "report")} since ${shortTime(startOf(trend, 0))}, ${counts.at(-1)} in the latest step${marked}`}
    >
      {counts.map((count, step) => {
        // One report beside thousands still has to show.
        const height = count === 0 ? 3 : 10 + (count / peak) * (HEIGHT - 10);
        const kind = count === 0 ? "none" : step >= counts.length - 2 ? "now" : "past";
        return (
          <rect
            key={startOf(trend, step)}
            class={kind}
            x={step * 10 + 1}
            y={HEIGHT - height}
            width={8}
            height={height}
          >
            <title>{`${counted(count, "report")} from ${shortTime(startOf(trend, step))}`}</title>
          </rect>
        );
      })}
      {marks.map(({ change, step }) => (
        <line key={keyOf(change)} class="change-mark" x1={step * 10} x2={step * 10} y1={-15} y2={HEIGHT}>
          <title>{`Possible cause, at ${shortTime(timeOf(change))}: ${wordsOf(change)}`}</title>
        </line>
      ))}
    </svg>
  );
}

export function startOf({ start, stepSeconds }: Cause["trend"], step: number): number {
  return Date.parse(start) + step * stepSeconds * 1000;
}

import type { JSX } from "preact";
import type { Cause } from "../../src/answers.js";
import { counted, shortTime } from "../format.js";

const HEIGHT = 100;

export function Trend({ trend }: { trend: Cause["trend"] }): JSX.Element {
  const { counts } = trend;
  const peak = Math.max(...counts, 1);
  const total = counts.reduce((sum, count) => sum + count, 0);
  return (
    <svg
      class="trend"
      viewBox={`0 0 ${counts.length * 10} ${HEIGHT}`}
      preserveAspectRatio="none"
      role="img"
      aria-label={`${counted(total, "report")} since ${shortTime(startOf(trend, 0))}, ${counts.at(-1)} in the latest step`}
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
    </svg>
  );
}

export function startOf({ start, stepSeconds }: Cause["trend"], step: number): number {
  return Date.parse(start) + step * stepSeconds * 1000;
}

import type { JSX } from "preact";
import type { Cause } from "../../src/answers.js";
import { ago, duration, exactTime, shortTime } from "../format.js";
import { When } from "./status.js";
import { startOf, Trend } from "./trend.js";

/** How often, and when. */
export function Figures({ cause }: { cause: Cause }): JSX.Element {
  const { trend, count, firstEver, lastSeen, resolvedAt, reopenedAt } = cause;
  const times = {
    "Last seen": lastSeen,
    Reopened: reopenedAt,
    Resolved: resolvedAt,
  };
  return (
    <section class={`card panel history ${cause.status}`} aria-label="History">
      <dl class="figures">
        <div>
          <dt>Reports</dt>
          <dd>{count.toLocaleString()}</dd>
        </div>
        {Object.entries(times).map(
          ([label, time]) =>
            time && (
              <div key={label}>
                <dt>{label}</dt>
                <dd>
                  <When time={time} />
                </dd>
              </div>
            ),
        )}
        <div>
          <dt>First seen</dt>
          <dd>
            <time dateTime={firstEver} title={ago(firstEver)}>
              {exactTime(firstEver)}
            </time>
          </dd>
        </div>
      </dl>
      <Trend cause={cause} />
      <div class="axis quiet small">
        <span>{shortTime(startOf(trend, 0))}</span>
        <span>
          peak {Math.max(...trend.counts).toLocaleString()} in {duration(trend.stepSeconds)}
        </span>
        <span>{shortTime(Math.min(startOf(trend, trend.counts.length), Date.now()))}</span>
      </div>
    </section>
  );
}

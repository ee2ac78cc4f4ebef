import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Cause } from "../../src/answers.js";
import { episodesIn, nameOf } from "../episodes.js";
import { appsOf } from "../format.js";
import { isAimedAt, useHeld } from "../held.js";
import { FILTERS, linkTo, pick, type Query } from "../location.js";
import { recentReports } from "../worst.js";
import { PossibleCause } from "./changes.js";
import { Marks } from "./marks.js";
import { briefly } from "./other-cause.js";
import { When } from "./status.js";
import { Name } from "./text.js";
import { Trend } from "./trend.js";

const SHOWN = 4;

/** The list is by time, so on a bad night the outage may be pages down. Its height is fixed, to move no row. */
export function Worst({ causes, query }: { causes: Cause[]; query: Query }): JSX.Element {
  const panel = useRef<HTMLElement>(null);
  const [first, ...others] = useHeld(causes.slice(0, SHOWN), isAimedAt(panel), linkTo(query));
  const linkOf = ({ fingerprint }: Cause): string => linkTo({ cause: fingerprint, ...pick(query, FILTERS) });
  return (
    <section class="card worst" aria-label="Worst now" ref={panel}>
      {first ? (
        <Lead cause={first} link={linkOf(first)} query={query} />
      ) : (
        <p class="quiet empty">No cause stands out.</p>
      )}
      {others.length > 0 && (
        <ol aria-label="Next worst">
          {others.map((cause) => (
            <li key={cause.fingerprint}>
              <a class="line" href={linkOf(cause)}>
                {briefly(cause)}
              </a>
              <div class="level-head small">
                <span class="quiet line">
                  <b>{recentReports(cause).toLocaleString()}</b> in 24 h{whereOf(cause, query)}
                </span>
                <Marks cause={cause} environments={query.environment} />
              </div>
            </li>
          ))}
        </ol>
      )}
    </section>
  );
}

function Lead({ cause, link, query }: { cause: Cause; link: string; query: Query }): JSX.Element {
  const [change] = cause.changes;
  return (
    <div class="lead">
      <div class="level-head">
        <h2 class="role">Worst now</h2>
        <Name text={cause.name} />
        <Marks cause={cause} environments={query.environment} />
      </div>
      <a class="lead-link two-lines" href={link}>
        {briefly(cause)}
      </a>
      <p class="line">
        {appsOf([cause])}
        {whereOf(cause, query)}
        <span class="if-wide">
          {" "}
          · last seen <When time={cause.lastSeen} />
        </span>
      </p>
      {change && <PossibleCause change={change} />}
      <div class="size">
        <p>
          <b>{recentReports(cause).toLocaleString()}</b> <span class="quiet small">reports in 24 h</span>
        </p>
        <Trend cause={cause} />
      </div>
    </div>
  );
}

/** Where it is open and failing, the most hit first. */
function whereOf(cause: Cause, { environment }: Query): string {
  const open = episodesIn(cause, environment).filter(({ status }) => status === "open");
  const names = cause.environments
    .map(({ name }) => name)
    .filter((name) => open.some((one) => one.environment === name));
  return names.length > 0
    ? ` in ${names.slice(0, 3).map(nameOf).join(", ")}${names.length > 3 ? " and more" : ""}`
    : "";
}

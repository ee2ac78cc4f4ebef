import type { JSX } from "preact";
import type { CauseInFull, Share } from "../../src/answers.js";
import { counted } from "../format.js";
import { linkTo, type Query, type Repeated } from "../location.js";
import { More } from "./status.js";

const SHOWN_SHARES = 10;

/** What the reports that match the filter hit. Each is a link that narrows the filter to it. */
export function Hits({ cause, query }: { cause: CauseInFull; query: Query }): JSX.Element {
  const { totals, partial, affected } = cause;
  const subjects = `${affected.partial ? "At least " : ""}${counted(affected.total, "subject")}`;
  const groups: [string, Repeated, Share[], number, boolean][] = [
    ["Apps", "source", cause.sources, totals.sources, partial],
    ["Environments", "environment", cause.environments, totals.environments, partial],
    ["Phases", "phase", cause.phases, totals.phases, partial],
    [subjects, "subject", affected.subjects, affected.total, affected.partial],
  ];
  return (
    <section class="card panel" aria-labelledby="hits">
      <h2 id="hits">What it hit</h2>
      <dl class="table">
        {groups.map(
          ([label, filter, shares, total, isPartial]) =>
            shares.length > 0 && (
              <div key={filter}>
                <dt>{label}</dt>
                <dd class="hits">
                  {shares.slice(0, SHOWN_SHARES).map(({ name, count }) => (
                    <a
                      key={name}
                      class="chip wide"
                      href={linkTo({ ...query, [filter]: name, cursor: undefined })}
                    >
                      <span class="two-lines">{name}</span>
                      <b>{count.toLocaleString()}</b>
                    </a>
                  ))}
                  <More total={total} shown={SHOWN_SHARES} partial={isPartial} />
                </dd>
              </div>
            ),
        )}
      </dl>
    </section>
  );
}

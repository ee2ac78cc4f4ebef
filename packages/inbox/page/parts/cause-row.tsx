import { shorten } from "@failform/error-envelope/text";
import type { JSX } from "preact";
import type { Cause } from "../../src/answers.js";
import { nameOf } from "../episodes.js";
import { counted } from "../format.js";
import { FILTERS, linkTo, pick, type Query } from "../location.js";
import { Marks, toneOf } from "./marks.js";
import { briefly } from "./other-cause.js";
import { More, When } from "./status.js";
import { Name } from "./text.js";
import { Trend } from "./trend.js";

const SHOWN_APPS = 4;
const SHOWN_TAGS = 3;
const TREND_SCALE = 10;

interface CauseRowProps {
  cause: Cause;
  query: Query;
  isSelected: boolean;
  onToggle: () => void;
}

export function CauseRow({ cause, query, isSelected, onToggle }: CauseRowProps): JSX.Element {
  const { fingerprint, name, message, sources, subjects, count, totals, partial } = cause;
  const filters = pick(query, FILTERS);
  const isFiltered = Object.keys(filters).length > 0;
  const tags = [
    ...cause.environments.slice(0, SHOWN_TAGS).map((one) => nameOf(one.name)),
    ...cause.faults.slice(0, SHOWN_TAGS).map((fault) => `${shorten(fault.name, 16)} fault`),
  ];
  return (
    <li class={`row cause ${toneOf(cause)}`}>
      <label class="select">
        <input
          type="checkbox"
          aria-label={`Select: ${briefly(cause)}`}
          checked={isSelected}
          onChange={onToggle}
        />
      </label>
      <div class="what">
        <div class="level-head">
          <Name text={name} />
          <Marks cause={cause} environments={query.environment} />
          <span class="quiet small line tags">
            {tags.join(" · ")}{" "}
            <More total={totals.faults + totals.environments} shown={tags.length} partial={partial} />
          </span>
        </div>
        <a class="row-link headline" href={linkTo({ cause: fingerprint, ...filters })}>
          {shorten(message, 200)}
        </a>
        <div class="hits">
          {sources.slice(0, SHOWN_APPS).map((source) => (
            <a
              key={source.name}
              class="chip"
              href={linkTo({ ...query, source: source.name, cursor: undefined })}
              title="Show only this app"
            >
              <span>{source.name}</span>
              {sources.length > 1 && <b>{source.count.toLocaleString()}</b>}
            </a>
          ))}
          <More total={totals.sources} shown={SHOWN_APPS} partial={partial} />
          {!isFiltered && <span class="quiet small line subjects">{shorten(subjects.join(", "), 200)}</span>}
        </div>
      </div>
      <Trend cause={cause} scale={TREND_SCALE} />
      <span class="count" title={counted(count, "report")}>
        {count.toLocaleString()}
      </span>
      <div class="seen">
        <When time={cause.lastSeen} />
        <span class="quiet small">
          first <When time={cause.firstEver} />
        </span>
      </div>
    </li>
  );
}

import { rootCause } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { StoredReport } from "../../src/answers.js";
import { foldOf } from "../fold.js";
import { counted } from "../format.js";
import { linkTo } from "../location.js";
import { When } from "./status.js";
import { Name } from "./text.js";

interface ListProps {
  reports: StoredReport[];
  showsRoot?: boolean;
}

/** In an outage, new reports would push a row away before it could be opened. Give each query its own `key`. */
export function ReportList({ reports, showsRoot }: ListProps): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const shown = useRef(reports);
  if (!list.current?.matches(":hover, :focus-within")) shown.current = reports;
  const known = new Set(shown.current.map(keyOf));
  return (
    <>
      <div ref={list}>
        <Rows reports={shown.current} showsRoot={showsRoot} />
      </div>
      {reports.some((report) => !known.has(keyOf(report))) && (
        <p class="notice">Newer reports appear when you leave the list.</p>
      )}
    </>
  );
}

function Rows({ reports, showsRoot }: ListProps): JSX.Element {
  return (
    <ol class="rows card" aria-label="Reports">
      {reports.map((report) => {
        const { id, source, subject, environment, data } = report;
        const { count, lastTime } = foldOf(report);
        const root = rootCause(data);
        return (
          <li key={keyOf({ source, id })} class="row report">
            <When time={lastTime} />
            <div class="origin">
              <span class="line">{source}</span>
              <span class="two-lines quiet">{[subject, environment].filter(Boolean).join(" · ")}</span>
            </div>
            <div>
              <a class="row-link line" href={linkTo({ report: id, from: source })}>
                <Name text={data.name} /> {shorten(data.message, 300)}
              </a>
              {count > 1 && <span class="line">Stands for {counted(count, "failure")}</span>}
              {showsRoot && root !== data && (
                <span class="line quiet">Root cause: {shorten(root.message, 300)}</span>
              )}
            </div>
            <span class="line quiet phase">{data.phase}</span>
          </li>
        );
      })}
    </ol>
  );
}

export function keyOf({ source, id }: Pick<StoredReport, "source" | "id">): string {
  return `${source}\n${id}`;
}

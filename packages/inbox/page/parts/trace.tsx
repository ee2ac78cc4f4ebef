import { rootCause } from "@failform/error-envelope";
import type { JSX } from "preact";
import type { Page, StoredReport } from "../../src/answers.js";
import { useLive } from "../api.js";
import { duration, exactTime } from "../format.js";
import { linkTo } from "../location.js";
import { briefly } from "./other-cause.js";
import { keyOf } from "./report-list.js";
import { Name } from "./text.js";

// The search scans, so it is bounded and seldom repeated.
const AROUND_MS = 3_600_000;
const POLL_MS = 30_000;
const FETCHED = 50;
const SHOWN = 10;

/** An id of zeros means that there is no trace. */
export function traceIdOf({ traceparent }: StoredReport): string | undefined {
  return /^[\da-f]{2}-(?!0{32})([\da-f]{32})-/i.exec(traceparent ?? "")?.[1]?.toLowerCase();
}

/** What else failed in the same request, earliest first. */
export function SameTrace({
  report,
  traceId,
}: {
  report: StoredReport;
  traceId: string;
}): JSX.Element | null {
  // The inbox files a report from the future under its time of arrival.
  const filed = Math.min(Date.parse(report.time), Date.parse(report.received));
  const [since, until] = [filed - AROUND_MS, filed + AROUND_MS].map((time) => new Date(time).toISOString());
  const { data, problem } = useLive<Page<StoredReport>>(
    linkTo({ q: traceId, since, until, limit: String(FETCHED) }, "v1/reports"),
    POLL_MS,
  );
  if (!data)
    return problem ? <p class="quiet">The other reports of its trace cannot be shown: {problem}.</p> : null;
  // The search also finds those that only mention the id.
  const others = data.results
    .filter((other) => traceIdOf(other) === traceId && keyOf(other) !== keyOf(report))
    .reverse()
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  if (others.length === 0) return null;
  const more = moreThanShown(others.length, data.next !== null);
  return (
    <section class="card panel" aria-labelledby="trace">
      <h2 id="trace">Also failed in this trace</h2>
      <ol>
        {others.slice(0, SHOWN).map((other) => (
          <Row key={keyOf(other)} report={other} laterMs={Date.parse(other.time) - Date.parse(report.time)} />
        ))}
      </ol>
      {more && (
        <p class="quiet">
          {more} <a href={linkTo({ view: "reports", q: traceId })}>See all of this trace</a>
        </p>
      )}
    </section>
  );
}

function Row({ report, laterMs }: { report: StoredReport; laterMs: number }): JSX.Element {
  const { id, source, time, data } = report;
  const root = rootCause(data);
  return (
    <li class="traced">
      <span class="line">{source}</span>
      <a href={linkTo({ report: id, from: source })}>
        <Name text={root.name} /> {briefly(root)}
      </a>
      <time class="quiet" dateTime={time} title={exactTime(time)}>
        {offset(laterMs)}
      </time>
    </li>
  );
}

/** The search answers latest first, so what it leaves for its next page is earlier. */
function moreThanShown(found: number, hasNextPage: boolean): string | undefined {
  if (found <= SHOWN) return hasNextPage ? "There may be more before these." : undefined;
  return `And ${found - SHOWN} more after these${hasNextPage ? ", and maybe more before" : ""}.`;
}

/** The reports of one request are all the same age, so they are timed from this one. */
function offset(laterMs: number): string {
  if (laterMs === 0) return "at the same time";
  const gap = Math.abs(laterMs);
  return `${gap < 1000 ? `${gap} ms` : duration(gap / 1000)} ${laterMs < 0 ? "earlier" : "later"}`;
}

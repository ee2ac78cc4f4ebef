import type { JSX } from "preact";
import type { StoredReport } from "../../src/answers.js";
import { exactTime } from "../format.js";
import { linkTo } from "../location.js";
import { Outward } from "./text.js";
import { traceIdOf } from "./trace.js";

const LATE_MS = 60_000;
// Its address holds the whole expression, escaped beyond reading.
const SHOWN_OF_QUERY = 40;

export function Origin({ report }: { report: StoredReport }): JSX.Element {
  const { source, subject, environment, instance, release, traceparent, time, received, id, commit } = report;
  const traceId = traceIdOf(report);
  const rows: [string, string | undefined, string?][] = [
    ["App", source, "source"],
    ["Subject", subject, "subject"],
    ["Environment", environment, "environment"],
    ["Host", instance, "q"],
    ["Release", release],
    ["Commit", commit],
    ["Happened", exactTime(time)],
    [
      "Arrived",
      Math.abs(Date.parse(received) - Date.parse(time)) > LATE_MS ? exactTime(received) : undefined,
    ],
    traceId ? ["Trace", traceId, "q"] : ["Trace", traceparent?.split("-")[1]],
    ["Report", id],
  ];
  const { runurl, runbookurl, generatorurl } = report;
  return (
    <section class="card panel" aria-labelledby="origin">
      <h2 id="origin">Where and when</h2>
      <dl class="table">
        {rows.map(
          ([label, value, filter]) =>
            value && (
              <div key={label}>
                <dt>{label}</dt>
                <dd>{filter ? <a href={linkTo({ view: "reports", [filter]: value })}>{value}</a> : value}</dd>
              </div>
            ),
        )}
        {runurl && <Address label="CI run" url={String(runurl)} />}
        {runbookurl && <Address label="Runbook" url={String(runbookurl)} />}
        {generatorurl && <Address label="Query" url={String(generatorurl)} pathLength={SHOWN_OF_QUERY} />}
      </dl>
    </section>
  );
}

interface AddressProps {
  label: string;
  url: string;
  /** How much to show after the host, which is never cut. */
  pathLength?: number;
}

function Address({ label, url, pathLength }: AddressProps): JSX.Element {
  return (
    <div>
      <dt>{label}</dt>
      <dd>
        <Outward url={url} pathLength={pathLength} />
      </dd>
    </div>
  );
}

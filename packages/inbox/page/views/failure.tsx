import { type Envelope, render, rootCause } from "@failform/error-envelope";
import type { JSX } from "preact";
import type { Cause, Page, StoredReport } from "../../src/answers.js";
import { useLive } from "../api.js";
import { foldOf } from "../fold.js";
import { appsOf, counted, exactTime } from "../format.js";
import { linkTo, useTitle } from "../location.js";
import { BackLink } from "../parts/back-link.js";
import { Chain, Evidence, roleOfRoot } from "../parts/chain.js";
import { Origin } from "../parts/origin.js";
import { StackTrace } from "../parts/stack.js";
import { LoadStatus, When } from "../parts/status.js";
import { CopyButton, LongText, Name } from "../parts/text.js";
import { SameTrace, traceIdOf } from "../parts/trace.js";
import { Trend } from "../parts/trend.js";
import { stacksOf } from "../stacks.js";

export function FailureView({ id, source }: { id: string; source: string }): JSX.Element {
  const live = useLive<Page<StoredReport>>(linkTo({ id, source }, "v1/reports"), 10_000);
  const report = live.data?.results[0];
  useTitle(report?.data.name);
  return (
    <>
      <LoadStatus live={live} />
      {report && <Failure report={report} />}
      {live.data && !report && (
        <section class="card empty">
          <h1>There is no such report</h1>
          <p class="quiet">It may have passed the retention time, or still be on its way.</p>
        </section>
      )}
    </>
  );
}

function Failure({ report }: { report: StoredReport }): JSX.Element {
  const { data, source, subject, time, fingerprint } = report;
  const root = rootCause(data);
  const shown = withNearestEvidence(data);
  const { lead, others } = stacksOf(data);
  const traceId = traceIdOf(report);
  const hasChain = root !== data || data.possibleCause || data.suppressed;
  return (
    <>
      <BackLink to="cause" otherwise={{ cause: fingerprint }}>
        All reports of this cause
      </BackLink>
      <div class="heading">
        <div class="title">
          <h1 class="line">{subject ?? source}</h1>
          <span class="quiet">
            failed{subject && ` in ${source}`} <When time={time} />
          </span>
        </div>
        <div class="actions">
          <CopyButton label="Copy as text" text={() => render(data)} />
          <CopyButton label="Copy JSON" text={() => JSON.stringify(report, null, 2)} />
        </div>
      </div>
      <div class="split wide">
        <div class="stack">
          <section class="card hero" aria-label="Root cause">
            <h2 class="level-head">
              <span class="role">{roleOfRoot(root)}</span>
              <Name text={root.name} />
            </h2>
            <LongText class="message" text={root.message} />
            <Evidence level={shown}>
              {lead && <StackTrace stack={lead} isBorrowed={lead.level !== root} />}
            </Evidence>
          </section>
          {hasChain && (
            <section class="card panel">
              <h2>How it failed</h2>
              <Chain top={data} root={root} shown={shown} stacks={others} />
            </section>
          )}
          {traceId && <SameTrace report={report} traceId={traceId} />}
        </div>
        <div class="stack">
          <Repeats report={report} />
          <Origin report={report} />
          <SameCause fingerprint={fingerprint} />
        </div>
      </div>
    </>
  );
}

/** The root cause. What it lacks of phase, fault, hint and excerpt comes from the nearest level above. */
function withNearestEvidence(level: Envelope): Envelope {
  const next = level.cause ?? level.errors?.[0];
  if (!next) return level;
  const { phase, fault, hint, excerpt } = level;
  return withNearestEvidence({ fault, hint, excerpt, ...next, phase: next.phase ?? phase });
}

function Repeats({ report }: { report: StoredReport }): JSX.Element | null {
  const { count, lastTime, samples } = foldOf(report);
  if (count === 1) return null;
  return (
    <section class="card panel" aria-label="Repeats">
      <h2>This report stands for {counted(count, "failure")}</h2>
      <p class="quiet">It shows the first. The others had the same cause, and were counted.</p>
      <dl class="table">
        <div>
          <dt>The last</dt>
          <dd>{exactTime(lastTime)}</dd>
        </div>
        {samples.length > 0 && (
          <div>
            <dt>Some subjects</dt>
            <dd class="hits">
              {samples.map((subject) => (
                <a key={subject} class="chip wide" href={linkTo({ view: "reports", subject })}>
                  <span class="two-lines">{subject}</span>
                </a>
              ))}
            </dd>
          </div>
        )}
      </dl>
    </section>
  );
}

function SameCause({ fingerprint }: { fingerprint: string }): JSX.Element | null {
  const { data: cause } = useLive<Cause>(`v1/causes/${fingerprint}`);
  if (!cause) return null;
  return (
    <section class={`card panel ${cause.status}`}>
      <h2>The same root cause</h2>
      <p>
        <a href={linkTo({ cause: fingerprint })}>
          {counted(cause.count, "report")} from {appsOf([cause])}
        </a>
        , last seen <When time={cause.lastSeen} />
        {cause.status === "resolved" && "; resolved"}
      </p>
      <Trend cause={cause} />
    </section>
  );
}

import type { JSX } from "preact";
import type { Cause, CauseInFull, Page, StoredReport } from "../../src/answers.js";
import { useLive } from "../api.js";
import { untilWhen } from "../format.js";
import { FILTERS, linkTo, pick, type Query, useTitle } from "../location.js";
import { Activity } from "../parts/activity.js";
import { BackLink } from "../parts/back-link.js";
import { Changes } from "../parts/changes.js";
import { CauseDecisions } from "../parts/decisions.js";
import { Environments } from "../parts/environments.js";
import { Figures } from "../parts/figures.js";
import { FilterBar } from "../parts/filters.js";
import { Hits } from "../parts/hits.js";
import { Marks } from "../parts/marks.js";
import { Merging } from "../parts/merging.js";
import { briefly } from "../parts/other-cause.js";
import { Pager } from "../parts/pager.js";
import { Recovery } from "../parts/recovery.js";
import { ReportList } from "../parts/report-list.js";
import { LoadStatus } from "../parts/status.js";
import { Hint, LongText, Name, Outward } from "../parts/text.js";
import { Work } from "../parts/work.js";

interface CauseViewProps {
  fingerprint: string;
  query: Query;
  /** The name of the reader's token. */
  me?: string | null;
}

export function CauseView({ fingerprint, query, me }: CauseViewProps): JSX.Element {
  const filters = pick(query, FILTERS);
  const live = useLive<CauseInFull>(linkTo(filters, `v1/causes/${encodeURIComponent(fingerprint)}`));
  const reports = useLive<Page<StoredReport>>(
    linkTo({ ...filters, fingerprint, cursor: query.cursor, limit: "25" }, "v1/reports"),
  );
  const cause = live.data;
  useTitle(cause?.name);
  return (
    <>
      <BackLink to="causes" otherwise={filters}>
        All causes
      </BackLink>
      <FilterBar query={query} />
      {live.isGone ? (
        <section class="card empty">
          <h1>There is no such cause</h1>
          <p class="quiet">Its reports may have passed the retention time.</p>
        </section>
      ) : (
        <LoadStatus live={live} />
      )}
      {cause && (
        <>
          <Redirection from={fingerprint} to={cause} />
          <RootCause cause={cause} environments={query.environment} />
          <Environments cause={cause} />
          <Recovery cause={cause} />
          {cause.count === 0 && Object.keys(filters).length > 0 ? (
            <p class="redirection">No report of this cause matches these filters.</p>
          ) : (
            <div class="split">
              <Figures cause={cause} />
              <Hits cause={cause} query={query} />
            </div>
          )}
          <div class="split">
            <Work cause={cause} me={me} />
            <Activity
              history={cause.history}
              hasEnvironments={cause.episodes.some((one) => one.environment)}
            />
          </div>
          <Merging cause={cause} />
          {cause.count > 0 && <h2>Reports</h2>}
          {!live.problem && !live.isSuperseded && <LoadStatus live={reports} />}
          {reports.data?.results.length ? (
            <ReportList key={reports.path} reports={reports.data.results} />
          ) : null}
          <Pager query={query} live={reports} />
        </>
      )}
    </>
  );
}

function RootCause({ cause, environments }: { cause: Cause; environments?: string[] }): JSX.Element {
  const { status, name, message, hint, runbook, muted, mutedUntil, changes } = cause;
  return (
    <>
      <section class={`card hero ${status}`} aria-label="Root cause">
        <div class="heading">
          <h1 class="level-head">
            <span class="role">Root cause</span>
            <Name text={name} />
            <Marks cause={cause} environments={environments} />
          </h1>
          <CauseDecisions cause={cause} filter={environments} />
        </div>
        <LongText class="message" text={message} />
        {hint && <Hint text={hint} />}
        {runbook && (
          <p>
            <b>Runbook:</b> <Outward url={runbook} pathLength={100} />
          </p>
        )}
        {muted && <p class="quiet">Muted {untilWhen(mutedUntil)}: nobody is called for it.</p>}
      </section>
      <Changes changes={changes} />
    </>
  );
}

/** A link may name a cause that has since become part of another. */
function Redirection({ from, to }: { from: string; to: Cause }): JSX.Element | null {
  if (from === to.fingerprint) return null;
  const merged = to.merged.find(({ fingerprint }) => fingerprint === from);
  return (
    <p class="redirection">
      {merged
        ? `“${briefly(merged)}” is merged into this cause.`
        : "The cause that this link names is now part of this one."}
    </p>
  );
}

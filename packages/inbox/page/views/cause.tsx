import type { JSX } from "preact";
import type { Cause, Page, StoredReport } from "../../src/answers.js";
import { useLive } from "../api.js";
import { duration, shortTime } from "../format.js";
import { FILTERS, linkTo, pick, type Query, useTitle } from "../location.js";
import { Action } from "../parts/action.js";
import { FilterBar } from "../parts/filters.js";
import { Merging } from "../parts/merging.js";
import { briefly } from "../parts/other-cause.js";
import { Recovery } from "../parts/recovery.js";
import { ReportList } from "../parts/report-list.js";
import { LoadStatus, More, Pager, When } from "../parts/status.js";
import { Hint, LongText, Name } from "../parts/text.js";
import { startOf, Trend } from "../parts/trend.js";
import { Badge } from "./causes.js";

const SHOWN_SHARES = 10;

export function CauseView({ fingerprint, query }: { fingerprint: string; query: Query }): JSX.Element {
  const filters = pick(query, FILTERS);
  const isFiltered = Object.keys(filters).length > 0;
  const live = useLive<Page<Cause>>(linkTo({ ...filters, fingerprint }, "v1/causes"));
  const reports = useLive<Page<StoredReport>>(
    linkTo({ ...filters, fingerprint, cursor: query.cursor, limit: "25" }, "v1/reports"),
  );
  const cause = live.data?.results[0];
  useTitle(cause?.name);
  return (
    <>
      <p>
        <a href={linkTo(filters)}>← All causes</a>
      </p>
      <FilterBar query={query} />
      <LoadStatus live={live} />
      {live.data && !cause && (
        <section class="card empty">
          <h1>{isFiltered ? "No report of this cause matches these filters" : "There is no such cause"}</h1>
          <p class="quiet">Its reports may have passed the retention time.</p>
        </section>
      )}
      {cause && (
        <>
          <Redirection from={fingerprint} to={cause} />
          <section class={`card hero ${cause.status}`} aria-label="Root cause">
            <div class="heading">
              <h1 class="level-head">
                <span class="role">Root cause</span>
                <Name text={cause.name} />
                <Badge cause={cause} isFiltered={isFiltered} />
              </h1>
              <Resolver cause={cause} />
            </div>
            <LongText class="message" text={cause.message} />
            {cause.hint && <Hint text={cause.hint} />}
          </section>
          <Recovery cause={cause} />
          <div class="split">
            <History cause={cause} />
            <Hits cause={cause} query={query} />
          </div>
          <Merging cause={cause} />
          <h2>Reports</h2>
          {!live.problem && !live.isSuperseded && <LoadStatus live={reports} />}
          {reports.data && <ReportList key={reports.path} reports={reports.data.results} />}
          <Pager query={query} next={reports.data?.next ?? null} />
        </>
      )}
    </>
  );
}

function Resolver({ cause }: { cause: Cause }): JSX.Element {
  const isOpen = cause.status === "open";
  return (
    <div class="actions">
      <Action
        path={`v1/causes/${cause.fingerprint}/${isOpen ? "resolve" : "reopen"}`}
        isPrimary={isOpen}
        title={isOpen ? "It reopens by itself if it happens again" : undefined}
      >
        {isOpen ? "Resolve" : "Reopen"}
      </Action>
    </div>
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

function History({ cause }: { cause: Cause }): JSX.Element {
  const { trend, count, firstSeen, lastSeen, resolvedAt, reopenedAt } = cause;
  const times = {
    "Last seen": lastSeen,
    "First seen": firstSeen,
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
      </dl>
      <Trend trend={trend} />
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

function Hits({ cause, query }: { cause: Cause; query: Query }): JSX.Element {
  const groups: [string, string, { name: string; count?: number }[], number?][] = [
    ["Apps", "source", cause.sources, cause.totals.sources],
    ["Environments", "environment", cause.environments, cause.totals.environments],
    ["Phases", "phase", cause.phases, cause.totals.phases],
    ["Latest subjects", "subject", cause.subjects.map((name) => ({ name }))],
  ];
  return (
    <section class="card panel">
      <h2>What it hit</h2>
      <dl class="table">
        {groups.map(
          ([label, filter, shares, total = 0]) =>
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
                      {count && <b>{count.toLocaleString()}</b>}
                    </a>
                  ))}
                  <More total={total} shown={SHOWN_SHARES} partial={cause.partial} />
                </dd>
              </div>
            ),
        )}
      </dl>
    </section>
  );
}

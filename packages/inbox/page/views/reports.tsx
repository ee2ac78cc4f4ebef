import type { JSX } from "preact";
import type { Page, StoredReport } from "../../src/answers.js";
import { useLive } from "../api.js";
import { totalOf } from "../format.js";
import { FILTERS, linkTo, pick, type Query, useTitle } from "../location.js";
import { Empty } from "../parts/empty.js";
import { FilterBar } from "../parts/filters.js";
import { Pager } from "../parts/pager.js";
import { ReportList } from "../parts/report-list.js";
import { LoadStatus } from "../parts/status.js";

export function ReportsView({ query }: { query: Query }): JSX.Element {
  const live = useLive<Page<StoredReport>>(linkTo(pick(query, [...FILTERS, "cursor"]), "v1/reports"));
  const results = live.data?.results;
  useTitle("Reports");
  return (
    <>
      <div class="heading">
        <div class="title">
          <h1>Reports</h1>
          <span class="quiet">{live.data && `${totalOf(live.data, "report")}, `}latest first</span>
        </div>
      </div>
      <FilterBar query={query} />
      <LoadStatus live={live} />
      {results?.length === 0 && (
        <Empty title="No report matches these filters" text="This list updates by itself." />
      )}
      {results?.length ? <ReportList key={live.path} reports={results} showsRoot /> : null}
      <Pager query={query} live={live} />
    </>
  );
}

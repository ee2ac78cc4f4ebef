import type { JSX } from "preact";
import type { Cause, Page } from "../../src/answers.js";
import { useLive } from "../api.js";
import { appsOf, counted, totalOf } from "../format.js";
import { FILTERS, linkTo, pick, type Query, useTitle } from "../location.js";
import { CauseList } from "../parts/cause-list.js";
import { Empty } from "../parts/empty.js";
import { FilterBar } from "../parts/filters.js";
import { Pager } from "../parts/pager.js";
import { LoadStatus } from "../parts/status.js";
import { Worst } from "../parts/worst.js";
import { useWorst } from "../worst.js";

type Segment = [label: string, choice: Query];

const STATUSES: Segment[] = [
  ["Open", { status: undefined, muted: undefined }],
  ["Muted", { status: undefined, muted: "true" }],
  ["Resolved", { status: "resolved", muted: undefined }],
  ["All", { status: "all", muted: undefined }],
];
const SORTS: Segment[] = [
  ["Last seen", { sort: undefined }],
  ["Most reports", { sort: "count" }],
  ["Worst", { sort: "worst" }],
];

export function CausesView({ query, me }: { query: Query; me?: string | null }): JSX.Element {
  const { status = "open", muted, sort, cursor } = query;
  const filters = pick(query, [...FILTERS, "assignee"]);
  const live = useLive<Page<Cause>>(
    linkTo({ ...filters, muted, sort, cursor, status: status === "all" ? "" : status }, "v1/causes"),
  );
  const { data } = live;
  const worst = useWorst(query, live);
  const kind = status === "all" ? "cause" : `${muted === "true" ? "muted" : status} cause`;
  const title = data?.total ? totalOf(data, kind) : "Causes";
  const whole = data && !data.next && !cursor ? data.results : [];
  const reports = whole.reduce((sum, { count }) => sum + count, 0);
  useTitle(title);

  const owners: Segment[] = [
    ["Anyone's", { assignee: undefined }],
    ["Mine", { assignee: [me ?? ""] }],
  ];
  return (
    <>
      <div class="heading">
        <div class="title">
          <h1>{title}</h1>
          {reports > 0 && (
            <span class="quiet">
              {counted(reports, "report")} from {appsOf(whole)}
            </span>
          )}
        </div>
        <div class="choices">
          {me && <Segments label="Whose" segments={owners} query={query} />}
          <Segments label="Order" segments={SORTS} query={query} />
          <Segments label="Status" segments={STATUSES} query={query} />
        </div>
      </div>
      <FilterBar query={query} />
      <LoadStatus live={worst.isAwaited ? {} : (!live.problem && worst.trouble) || live} />
      {worst.causes && <Worst causes={worst.causes} query={query} />}
      {data && !worst.isAwaited && (
        <CauseList key={live.path} causes={data.results} query={query}>
          <Empty
            title={Object.keys(filters).length > 0 ? `No ${kind} matches these filters` : `No ${kind}s`}
            text="This list updates by itself. A resolved cause reopens if it happens again."
          />
        </CauseList>
      )}
      {!worst.isAwaited && (
        <Pager query={query} live={live} isRanked={sort !== undefined && sort !== "seen"} />
      )}
    </>
  );
}

function Segments(props: { label: string; segments: Segment[]; query: Query }): JSX.Element {
  const { status, sort } = props.query;
  // A link may spell out what is the default.
  const query = {
    ...props.query,
    status: status === "open" ? undefined : status,
    sort: sort === "seen" ? undefined : sort,
    cursor: undefined,
  };
  return (
    <nav class="segments" aria-label={props.label}>
      {props.segments.map(([label, choice]) => {
        const link = linkTo({ ...query, ...choice });
        return (
          <a key={label} href={link} aria-current={link === linkTo(query)}>
            {label}
          </a>
        );
      })}
    </nav>
  );
}

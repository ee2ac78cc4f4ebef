import { groupBy } from "@failform/runtime/group-by";
import { type RawBuilder, sql } from "kysely";
import type { RelatedCause } from "../answers.js";
import type { CauseRow, Queries, Store } from "../store/tables.js";

type Found = CauseRow & { kind: RelatedCause["by"]; shared: string };

// The surest first.
const KINDS = ["upgrade", "address", "target", "host", "trouble"] as const;
const TOGETHER_MS = 600_000;
// An alert fires only once its rule has held for a while.
const ALERT_DELAY_MS = 3_600_000;
const MAX_RELATED = 20;
// In a wide outage, thousands of causes may name one host.
const MAX_CANDIDATES = 500;

/** The causes that may be the same outage as these, which are one cause. It is a guess, so they are only shown. */
export async function relatedTo({ db }: Store, fingerprints: string[]): Promise<RelatedCause[]> {
  const found: Found[] = [];
  for (const kind of KINDS) found.push(...(await sharing(db, kind, fingerprints)));
  const causes = [...groupBy(found, ({ fingerprint }) => fingerprint).values()];
  return causes.slice(0, MAX_RELATED).map(([{ fingerprint, name, message, resolved_at, kind, shared }]) => ({
    fingerprint,
    name,
    message,
    status: resolved_at === null ? "open" : "resolved",
    by: kind,
    shared,
  }));
}

/** Open ones first, in an order that new reports do not change: the page has a button on each. */
async function sharing(db: Queries, kind: RelatedCause["by"], fingerprints: string[]): Promise<Found[]> {
  const these = sql.join(fingerprints);
  const others = kind === "target" ? sharingTarget(these) : sharingAlike(kind, these);
  // Digits sort first, so `shared desc` prefers a host's name to its address.
  const { rows } =
    await sql<Found>`select cause.*, kind, shared from (${others} limit ${MAX_CANDIDATES}) as others
    join inbox_causes as member on member.fingerprint = others.fingerprint
    join inbox_causes as cause on cause.fingerprint = coalesce(member.head, member.fingerprint)
    order by cause.resolved_at is not null, cause.fingerprint, shared desc`.execute(db);
  return rows;
}

// In both of these, a cross join makes SQLite start from the few mentions of these causes.

function sharingAlike(kind: RelatedCause["by"], these: RawBuilder<unknown>): RawBuilder<unknown> {
  const trouble =
    kind === "trouble"
      ? sql`case own.trouble when 'named' then 'unnamed' else 'named' end`
      : sql`own.trouble`;
  return sql`select other.fingerprint, other.kind, other.name as shared
    from inbox_mentions as own cross join inbox_mentions as other
    where own.fingerprint in (${these}) and own.kind = ${kind} and other.fingerprint not in (${these})
      and other.kind = own.kind and other.name = own.name and other.trouble = ${trouble}
      and other.began between own.began - ${TOGETHER_MS} and own.began + ${TOGETHER_MS}
      and (own.kind != 'upgrade' or own.name in (own.fingerprint, other.fingerprint))`;
}

/** One is an alert that a target is down, the other names it, and neither was over long before the other began. */
function sharingTarget(these: RawBuilder<unknown>): RawBuilder<unknown> {
  const lastedUntil = (first: string, second: string): RawBuilder<unknown> => sql`not exists (
    select 1 from inbox_causes as ended cross join inbox_causes as begun cross join inbox_cause_totals as total
    where ended.fingerprint = ${sql.ref(first)} and begun.fingerprint = ${sql.ref(second)}
      and total.fingerprint = begun.fingerprint
      and ended.resolved_at + ${ALERT_DELAY_MS} < coalesce(begun.reopened_at, total.first_seen))`;
  const pairs = (own: string[], other: string[]): RawBuilder<unknown> => sql`
    select other.fingerprint, 'target' as kind, other.name as shared
    from inbox_mentions as own cross join inbox_mentions as other
    where own.fingerprint in (${these}) and own.kind in (${sql.join(own)}) and other.fingerprint not in (${these})
      and other.kind in (${sql.join(other)}) and other.name = own.name
      and ${lastedUntil("own.fingerprint", "other.fingerprint")}
      and ${lastedUntil("other.fingerprint", "own.fingerprint")}`;
  const naming = ["host", "address"];
  return sql`${pairs([...naming, "target"], ["target"])} union all ${pairs(["target"], naming)}`;
}

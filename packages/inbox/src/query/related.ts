import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import type { RelatedCause } from "../answers.js";
import type { CauseRow, Queries, Store } from "../store/tables.js";

type Found = CauseRow & { kind: RelatedCause["by"]; shared: string };

// The surest first.
const KINDS = ["upgrade", "address", "host"] as const;
const TOGETHER_MS = 600_000;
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
  // Digits sort first, so `shared desc` prefers a host's name to its address.
  // A cross join makes SQLite start from the few mentions of these causes.
  const { rows } = await sql<Found>`select cause.*, kind, shared from (
      select other.fingerprint, other.kind, other.name as shared
      from inbox_mentions as own cross join inbox_mentions as other
      where own.fingerprint in (${these}) and own.kind = ${kind} and other.fingerprint not in (${these})
        and other.kind = own.kind and other.name = own.name and other.trouble = own.trouble
        and other.began between own.began - ${TOGETHER_MS} and own.began + ${TOGETHER_MS}
        and (own.kind != 'upgrade' or own.name in (own.fingerprint, other.fingerprint))
      limit ${MAX_CANDIDATES}
    ) as others
    join inbox_causes as member on member.fingerprint = others.fingerprint
    join inbox_causes as cause on cause.fingerprint = coalesce(member.head, member.fingerprint)
    order by cause.resolved_at is not null, cause.fingerprint, shared desc`.execute(db);
  return rows;
}

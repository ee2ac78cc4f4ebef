import { sql } from "kysely";
import type { RelatedCause } from "../answers.js";
import { readCauses } from "../store/causes.js";
import { AT_ANY_TIME } from "../store/mentions.js";
import type { Store } from "../store/tables.js";

const TOGETHER_MS = 600_000;
const MAX_RELATED = 20;

/** The causes that may be the same outage as these, which are one cause. It is a guess, so they are only shown. */
export async function relatedTo({ db }: Store, fingerprints: string[]): Promise<RelatedCause[]> {
  const own = sql.join(fingerprints);
  const { rows } = await sql<{ head: string; name: string; began: number }>`
    select coalesce(cause.head, cause.fingerprint) as head, other.name, other.began
    from inbox_mentions as own
    join inbox_mentions as other on other.name = own.name
      and other.began between own.began - ${TOGETHER_MS} and own.began + ${TOGETHER_MS}
    join inbox_causes as cause on cause.fingerprint = other.fingerprint
    where own.fingerprint in (${own}) and other.fingerprint not in (${own})
    limit ${10 * MAX_RELATED}`.execute(db);
  // Where there are two reasons, the one that comes last is kept, and an address is the better.
  const reasons = new Map(rows.sort((a, b) => b.began - a.began).map((row) => [row.head, row]));
  const causes = await readCauses(db, [...reasons.keys()]);
  const related = [...reasons.values()].flatMap(({ head, name, began }): RelatedCause[] => {
    const cause = causes.get(head);
    if (!cause) return [];
    return [
      {
        fingerprint: head,
        name: cause.name,
        message: cause.message,
        status: cause.resolved_at === null ? "open" : "resolved",
        by: began === AT_ANY_TIME ? "address" : "host",
        shared: name.split(" ")[0] ?? name,
      },
    ];
  });
  return related.sort((a, b) => a.by.localeCompare(b.by)).slice(0, MAX_RELATED);
}

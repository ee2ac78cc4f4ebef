import { setImmediate } from "node:timers/promises";
import { groupBy } from "@failform/runtime/group-by";
import { type RawBuilder, sql } from "kysely";
import { KEPT_SUBJECTS } from "../store/causes.js";
import { chunks, FACET, type ReportRow, type Store, subjectsInSamples, type Total } from "../store/tables.js";
import { type Filter, matching } from "./filter.js";

type Named = Pick<ReportRow, "subject" | "samples">;
type Row = Named & Pick<ReportRow, "fingerprint" | "time"> & { seq: number };

const REPORTS_LOOKED_AT = 200;
const REPORTS_TAKEN = 2 * KEPT_SUBJECTS;
const MEMBERS_AT_A_TIME = 25;

/** By head, the latest subjects that match, from a few reports back from each member's last match. */
export async function latestSubjects(
  { db }: Store,
  filter: Filter,
  members: Total[],
  headOf: (member: { fingerprint: string }) => string,
  signal?: AbortSignal,
): Promise<Map<string, string[]>> {
  const matches = matching({ ...filter, fingerprint: undefined });
  async function read(scopes: RawBuilder<unknown>[]): Promise<Row[]> {
    if (scopes.length === 0) return [];
    const each = scopes.map(
      (scope) => sql`select * from (
        select fingerprint, subject, samples, time, seq from (${scope}) as scope where ${matches} limit ${REPORTS_TAKEN}
      ) as taken`,
    );
    return (await sql<Row>`${sql.join(each, sql` union all `)}`.execute(db)).rows;
  }

  const rows: Row[] = [];
  for (const chunk of chunks(members, MEMBERS_AT_A_TIME)) {
    const latest = await read(chunk.map(latestReports));
    // For these, more than were looked at share the millisecond of the last match.
    const crowded = chunk.filter(({ fingerprint }) => !latest.some((row) => row.fingerprint === fingerprint));
    rows.push(...latest, ...(await read(crowded.map(lastMillisecond))));
    await setImmediate(undefined, { signal });
  }
  rows.sort((a, b) => b.time - a.time || b.seq - a.seq);
  return new Map(
    [...groupBy(rows, headOf)].map(([head, own]) => [
      head,
      [...new Set(own.flatMap(subjectsNamedBy))].slice(0, KEPT_SUBJECTS),
    ]),
  );
}

/** A folded report's samples, the latest first, and its own. */
export function subjectsNamedBy({ subject, samples }: Named): string[] {
  return [...new Set([...subjectsInSamples(samples).reverse(), subject])].filter(Boolean);
}

function latestReports({ fingerprint, first_seen, last_seen }: Total): RawBuilder<unknown> {
  return sql`${reportsOf(fingerprint)} and time >= ${first_seen} and time <= ${last_seen}
    order by time desc, seq desc limit ${REPORTS_LOOKED_AT}`;
}

function lastMillisecond({ fingerprint, last_seen }: Total): RawBuilder<unknown> {
  return sql`${reportsOf(fingerprint)} and time = ${last_seen}`;
}

function reportsOf(fingerprint: string): RawBuilder<unknown> {
  return sql`select ${sql.raw(FACET.join())}, subject, samples, time, seq, words
    from inbox_reports where fingerprint = ${fingerprint}`;
}

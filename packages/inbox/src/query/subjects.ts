import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import { KEPT_SUBJECTS } from "../store/causes.js";
import { type ReportRow, type Store, subjectsInSamples, type Total } from "../store/tables.js";
import { type Filter, matching } from "./filter.js";

type Named = Pick<ReportRow, "subject" | "samples">;

const REPORTS_LOOKED_AT = 200;
const REPORTS_TAKEN = 2 * KEPT_SUBJECTS;

/** The latest subjects that match, from a few reports back from each member's last match. */
export async function latestSubjects(
  { db }: Store,
  filter: Filter,
  members: Total[],
  signal?: AbortSignal,
): Promise<string[]> {
  const subjects = new Set<string>();
  const matches = matching({ ...filter, fingerprint: undefined });
  const latestFirst = members.toSorted((a, b) => b.last_seen - a.last_seen).slice(0, KEPT_SUBJECTS);
  for (const { fingerprint, first_seen, last_seen } of latestFirst) {
    const latest = sql`select seq from inbox_reports
      where fingerprint = ${fingerprint} and time >= ${first_seen} and time <= ${last_seen}
      order by time desc, seq desc limit ${REPORTS_LOOKED_AT}`;
    const reports = db
      .selectFrom("inbox_reports")
      .select(["subject", "samples"])
      .where(matches)
      .limit(REPORTS_TAKEN);
    let rows = await reports
      .where("seq", "in", sql<number>`(${latest})`)
      .orderBy("time", "desc")
      .orderBy("seq", "desc")
      .execute();
    // More than were looked at share the millisecond of the last match.
    if (rows.length === 0)
      rows = await reports.where("fingerprint", "=", fingerprint).where("time", "=", last_seen).execute();
    for (const subject of rows.flatMap(subjectsNamedBy)) subjects.add(subject);
    await setImmediate(undefined, { signal });
  }
  return [...subjects].slice(0, KEPT_SUBJECTS);
}

/** A folded report's samples, the latest first, and its own. */
export function subjectsNamedBy({ subject, samples }: Named): string[] {
  return [...new Set([...subjectsInSamples(samples).reverse(), subject])].filter(Boolean);
}

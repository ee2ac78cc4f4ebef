import { rootCause } from "@failform/error-envelope";
import type { Report } from "@failform/error-envelope/schema";
import { facetsOf } from "@failform/runtime/facets";
import { membersOf } from "../store/members.js";
import { type CauseRow, type EpisodeRow, type Store, subjectsInSamples } from "../store/tables.js";
import type { Evidence } from "./news.js";

/** For news that no report brought. The list is empty if that report has expired. */
export async function latestReport({ db }: Store, head: CauseRow, episode: EpisodeRow): Promise<Evidence[]> {
  const rows = await db
    .selectFrom("inbox_reports")
    .select(["source", "fault", "count", "report", "subject", "samples"])
    .where("fingerprint", "in", await membersOf(db, [head.fingerprint]))
    .where("time", "=", episode.last_seen)
    .where("environment", "=", episode.environment)
    .limit(1)
    .execute();
  return rows.map((row) => {
    const { data }: Report = JSON.parse(row.report);
    const subjects = [row.subject, ...subjectsInSamples(row.samples)].filter(Boolean);
    return { row, data, root: rootCause(data), hint: facetsOf(data).hint, subjects };
  });
}

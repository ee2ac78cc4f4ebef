import { rootCause } from "@failform/error-envelope";
import type { Report } from "@failform/error-envelope/schema";
import { facetsOf } from "@failform/runtime/facets";
import { groupBy } from "@failform/runtime/group-by";
import { facetKey } from "../search/entries.js";
import { membersOf } from "../store/members.js";
import {
  type CauseRow,
  chunks,
  type EpisodeRow,
  FACET,
  type Store,
  subjectsInSamples,
} from "../store/tables.js";
import type { Evidence } from "./news.js";

const MAX_FACETS = 2000;
const FACETS_EACH = 100;

/**
 * For news that no report brought. By environment, the latest report of each source, phase and fault that these
 * outages have had, the earliest first. One that has expired is left out.
 */
export async function latestReports(
  { db }: Store,
  head: CauseRow,
  episodes: EpisodeRow[],
): Promise<Map<string, Evidence[]>> {
  if (episodes.length === 0) return new Map();
  const members = await membersOf(db, [head.fingerprint]);
  const found: (Evidence & { environment: string })[] = [];
  for (const chunk of chunks(episodes, 500)) {
    const began = new Map(
      chunk.map((episode) => [episode.environment, Math.min(episode.began, episode.last_seen)]),
    );
    const totals = await db
      .selectFrom("inbox_facet_totals")
      .selectAll()
      .where("fingerprint", "in", members)
      .where("environment", "in", [...began.keys()])
      .orderBy("last_seen", "desc")
      .limit(MAX_FACETS)
      .execute();
    const current = totals.filter(
      ({ environment, last_seen }) => last_seen >= Number(began.get(environment)),
    );
    const wanted = [...groupBy(current, ({ environment }) => environment).values()].flatMap((own) =>
      own.slice(0, FACETS_EACH),
    );
    if (wanted.length === 0) continue;
    const times = new Map(wanted.map((total) => [facetKey(total), total.last_seen]));
    const then = await db
      .selectFrom("inbox_reports")
      .select(({ fn }) => [...FACET, "time", fn.max("seq").as("seq")])
      .where("fingerprint", "in", members)
      .where("time", "in", [...new Set(times.values())])
      .groupBy([...FACET, "time"])
      .execute();
    const seqs = then.filter((row) => times.get(facetKey(row)) === row.time).map(({ seq }) => seq);
    if (seqs.length === 0) continue;
    const rows = db.selectFrom("inbox_reports").select([...FACET, "report", "subject", "samples"]);
    for (const row of await rows.where("seq", "in", seqs).orderBy("time").orderBy("seq").execute()) {
      const { data }: Report = JSON.parse(row.report);
      const subjects = [row.subject, ...subjectsInSamples(row.samples)].filter(Boolean);
      found.push({
        row,
        data,
        root: rootCause(data),
        hint: facetsOf(data).hint,
        subjects,
        environment: row.environment,
      });
    }
  }
  return groupBy(found, ({ environment }) => environment);
}

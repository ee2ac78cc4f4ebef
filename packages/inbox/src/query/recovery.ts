import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import type { HitSubject, RecoveryProgress } from "../answers.js";
import { episodesOf } from "../store/episodes.js";
import { UNNAMED } from "../store/hits.js";
import { hitsThatCount, silentSources } from "../store/outstanding.js";
import { recoveringAmong } from "../store/recovering-sources.js";
import type { Store, Tables } from "../store/tables.js";

type Row = Pick<Tables["inbox_hits"], "source" | "environment" | "subject" | "time" | "recovered_at">;

// The page asks every two seconds, and SQLite answers on the event loop.
const MAX_HITS = 5000;
const MAX_SUBJECTS = 50;
const MAX_SOURCES = 10;

/** Null if this head is resolved in these environments, or none of the sources that it hit sends recoveries. */
export async function progressOf(
  { db }: Store,
  head: string,
  environments?: string[],
): Promise<RecoveryProgress | null> {
  const open = sql`${episodesOf(head, environments)} and episode.resolved_at is null`;
  // What had recovered when it was last resolved belongs to an earlier outage.
  const { rows } = await sql<Row>`select source, hit.environment, subject, time, hit.recovered_at
    from ${hitsThatCount(open)}
      and (hit.recovered_at is null or episode.recovered_at is null or hit.recovered_at > episode.recovered_at)
    limit ${MAX_HITS + 1}`.execute(db);
  const sources = rows.map(({ source }) => source);
  if ((await recoveringAmong(db, sources)).size === 0) return null;

  const named = rows.slice(0, MAX_HITS).filter(({ subject }) => subject !== UNNAMED);
  // Merged causes may have hit the same subject. Its last failure is the last to be over.
  const subjects = [
    ...groupBy(named, (row) => `${row.source}\0${row.environment}\0${row.subject}`).values(),
  ].map((hits) => hits.reduce((last, hit) => (hit.time > last.time ? hit : last)));
  const failing = subjects.filter(({ recovered_at }) => recovered_at === null);
  const recovered = subjects.filter(({ recovered_at }) => recovered_at !== null);
  return {
    failing: latest(failing),
    recovered: latest(recovered),
    totals: { failing: failing.length, recovered: recovered.length },
    partial: rows.length > MAX_HITS,
    unnamed: rows.some(({ subject }) => subject === UNNAMED),
    silentSources: (await silentSources(db, open, MAX_SOURCES)).sort(),
  };
}

function latest(rows: Row[]): HitSubject[] {
  const timeOf = ({ recovered_at, time }: Row): number => recovered_at ?? time;
  return rows
    .sort((a, b) => timeOf(b) - timeOf(a) || (a.subject < b.subject ? -1 : 1))
    .slice(0, MAX_SUBJECTS)
    .map(({ source, environment, subject, time, recovered_at }) => ({
      source,
      environment: environment || null,
      subject,
      failedAt: new Date(time).toISOString(),
      recoveredAt: recovered_at === null ? null : new Date(recovered_at).toISOString(),
    }));
}

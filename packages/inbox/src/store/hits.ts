// Which subjects each cause hit, and which of them have recovered since.
import { sql } from "kysely";
import { episodeKey, type Place } from "./episodes.js";
import { insertRows } from "./rows.js";
import { chunks, type Hit, type Queries, type ReportRow, type Store, subjectsInSamples } from "./tables.js";

export const HIT_SOURCES = [
  ...["fingerprint", "source", "environment", "subject"],
  ...["samples", "count", "time", "received"],
] as const;
/** `report` is needed only if its time was cut back to that of its arrival. */
export type Failed = Pick<ReportRow, (typeof HIT_SOURCES)[number]> & { report?: string | null };

/** In place of a subject, so that nothing can say that it has recovered. */
export const UNNAMED = "";

const KEY = ["fingerprint", "source", "environment", "subject"] as const;
const TIMES = ["time", "stated", "received"] as const;
const LATER = TIMES.map(
  (name) => `${name} = case when excluded.${name} > kept.${name} then excluded.${name} else kept.${name} end`,
);
const HIT_AGAIN = `on conflict (${KEY}) do update set ${LATER}, recovered_at = null
  where excluded.time > kept.time or excluded.stated > kept.stated`;

/** A folded report does not say which subject failed when, so each is taken to have failed last. */
export function hitsOf(failed: Failed): Hit[] {
  const { fingerprint, source, environment, count, time, received } = failed;
  const subjects = new Set([failed.subject, ...subjectsInSamples(failed.samples)]);
  // Samples do not show whether the other failures had these subjects, other ones, or none.
  if (subjects.size < count) subjects.add(UNNAMED);
  const stated = statedTime(failed);
  return [...subjects].map((subject) => ({
    fingerprint,
    source,
    environment,
    subject,
    time,
    stated,
    received,
  }));
}

export async function addHits(tx: Store, hits: Hit[]): Promise<void> {
  // One statement cannot change a row twice.
  const latest = new Map<string, Hit>();
  for (const hit of hits) {
    const key = KEY.map((column) => hit[column]).join("\0");
    const kept = latest.get(key) ?? { ...hit };
    for (const name of TIMES) kept[name] = Math.max(kept[name], hit[name]);
    latest.set(key, kept);
  }
  for (const chunk of chunks([...latest.values()]))
    await insertRows(tx, { table: "inbox_hits", columns: [...KEY, ...TIMES], tail: HIT_AGAIN }, chunk);
}

/** Matches the hits of these subjects with the stored recoveries. Resolves to the episodes that one more is over for. */
export async function markRecovered(db: Queries, subjects: string[]): Promise<Place[]> {
  const recovery = sql`(select min(well.time) from inbox_events as well
    where well.kind = 'recovery' and well.subject = inbox_hits.subject and well.source = inbox_hits.source
      and well.environment = inbox_hits.environment and well.time >= inbox_hits.time and well.stated >= inbox_hits.stated)`;
  const places = new Map<string, Place>();
  for (const chunk of chunks([...new Set(subjects)].filter((subject) => subject !== UNNAMED))) {
    const { rows } = await sql<Place>`update inbox_hits set recovered_at = ${recovery}
      where recovered_at is null and subject in (${sql.join(chunk)}) and ${recovery} is not null
      returning fingerprint, environment`.execute(db);
    for (const row of rows) places.set(episodeKey(row), row);
  }
  return [...places.values()];
}

function statedTime({ time, received, report }: Failed): number {
  if (time < received || !report) return time;
  const said: { time: string; lasttime?: string } = JSON.parse(report);
  // Version 0.1.0 kept `lasttime` unchecked.
  return Math.max(Date.parse(said.time), Date.parse(said.lasttime ?? "") || time, time);
}

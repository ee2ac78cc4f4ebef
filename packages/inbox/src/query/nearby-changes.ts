import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import type { CauseChange } from "../answers.js";
import { chunks, type EpisodeRow, type EventRow, type Queries } from "../store/tables.js";

type Beginning = Pick<EpisodeRow, "environment" | "began">;
type Candidate = Pick<EventRow, "environment" | "source" | "subject" | "time"> & { seq: number };
type Chosen = Pick<CauseChange, "shares" | "secondsBefore"> & Candidate;

/** When and where a cause began, and what it hit. */
interface Outage {
  beginnings: Beginning[];
  sources: string[];
  subjects: string[];
}

const SHORTLY_MS = 3_600_000;
const MAX_CHANGES = 10;
// For a hundred stretches of time.
const MAX_CANDIDATES = 5000;

/** For each outage, the changes shortly before it in its environment: those that share most with it, then the latest. */
export async function changesBefore(db: Queries, outages: Outage[]): Promise<CauseChange[][]> {
  const candidates = await readCandidates(
    db,
    outages.flatMap(({ beginnings }) => beginnings),
  );
  const byEnvironment = groupBy(candidates, ({ environment }) => environment);
  const chosen = outages.map((outage) => choose(outage, byEnvironment));
  const events = new Map<number, Omit<CauseChange, "shares" | "secondsBefore">>();
  for (const chunk of chunks([...new Set(chosen.flat().map(({ seq }) => seq))], 1000)) {
    const rows = db.selectFrom("inbox_events").select(["seq", "received", "event"]).where("seq", "in", chunk);
    for (const { seq, received, event } of await rows.execute())
      events.set(seq, { ...JSON.parse(event), received: new Date(received).toISOString() });
  }
  return chosen.map((list) =>
    list.flatMap(({ seq, shares, secondsBefore }) => {
      const event = events.get(seq);
      return event ? [{ ...event, shares, secondsBefore }] : [];
    }),
  );
}

async function readCandidates(db: Queries, beginnings: Beginning[]): Promise<Candidate[]> {
  // In a storm, nearly all begin within the same hour.
  const stretches: { environment: string; from: number; to: number }[] = [];
  for (const [environment, group] of groupBy(beginnings, (one) => one.environment)) {
    for (const { began } of group.sort((a, b) => a.began - b.began)) {
      const last = stretches.at(-1);
      if (last?.environment === environment && began - SHORTLY_MS <= last.to) last.to = began;
      else stretches.push({ environment, from: began - SHORTLY_MS, to: began });
    }
  }
  const candidates: Candidate[] = [];
  for (const chunk of chunks(stretches)) {
    const asked = chunk.map(
      ({ environment, from, to }) => sql`(${environment}, cast(${from} as bigint), cast(${to} as bigint))`,
    );
    const { rows } = await sql<Candidate>`with asked(place, first, last) as (values ${sql.join(asked)})
      select seq, environment, source, subject, time from asked cross join inbox_events
      where kind = 'change' and time between first and last and environment = place
      order by time desc limit ${MAX_CANDIDATES}`.execute(db);
    candidates.push(...rows);
  }
  return candidates;
}

function choose({ beginnings, sources, subjects }: Outage, candidates: Map<string, Candidate[]>): Chosen[] {
  const [hitSources, hitSubjects] = [new Set(sources), new Set(subjects)];
  const near = beginnings.flatMap(({ environment, began }) =>
    (candidates.get(environment) ?? [])
      .filter(({ time }) => time <= began && time >= began - SHORTLY_MS)
      .map((change): Chosen => {
        const shares: Chosen["shares"] = hitSubjects.has(change.subject) ? ["subject"] : [];
        if (hitSources.has(change.source)) shares.push("source");
        return { ...change, shares, secondsBefore: Math.round((began - change.time) / 1000) };
      }),
  );
  // One that is before a beginning and a spike is told of by the first.
  const once = [...groupBy(near, ({ seq }) => seq).values()].map(([first]) => first);
  const weight = ({ shares }: Chosen): number => shares.length + Number(shares.includes("subject"));
  return once.sort((a, b) => weight(b) - weight(a) || b.time - a.time || b.seq - a.seq).slice(0, MAX_CHANGES);
}

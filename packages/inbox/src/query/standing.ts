// How causes stand: their status in each environment, what people have done to them, and what changed before them.
import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import type { Cause, Episode } from "../answers.js";
import { subjectsOf } from "../store/causes.js";
import { episodesOf, readEpisodes, together } from "../store/episodes.js";
import { FOR_GOOD, mutedUntil, readMutes } from "../store/mutes.js";
import type { CauseRow, EpisodeRow, MuteRow, Queries } from "../store/tables.js";
import { NO_WORK, readWork } from "../store/work.js";
import { changesBefore } from "./nearby-changes.js";

type Status = Pick<Cause, "status" | "resolvedAt" | "resolvedBy">;
type Muting = Pick<Cause, "muted" | "mutedUntil">;
export type Standing = Status &
  Muting &
  Pick<Cause, "reopenedAt" | "episodes" | "assignee" | "runbook" | "changes">;

/** A head, and what it hit. */
interface Asked {
  row: CauseRow;
  merged: CauseRow[];
  sources: string[];
  subjects: string[];
}

const MAX_EPISODES = 50;
const ROWS_AT_ONCE = 5000;

/** In the order asked. The status, the mute and the changes are those of these environments, or of all. */
export async function standingsOf(db: Queries, asked: Asked[], environments?: string[]): Promise<Standing[]> {
  if (asked.length === 0) return [];
  const heads = asked.map(({ row }) => row.fingerprint);
  const [mutes, work] = [await readMutes(db, heads), await readWork(db, heads)];
  const everywhere = await readWholes(db, asked);
  const inScope = environments ? await readWholes(db, asked, environments) : everywhere;
  const outages = asked.map(({ row, sources, subjects }) => {
    const all = inScope.get(row.fingerprint) ?? [];
    // What set off an outage that is over says nothing of one that is not.
    const beginnings = all.filter(({ resolved_at }) => resolved_at === null || all[0]?.resolved_at !== null);
    const spikes = beginnings.flatMap(({ environment, spike_began }) =>
      spike_began === null ? [] : { environment, began: spike_began },
    );
    return {
      beginnings: [...beginnings, ...spikes],
      sources,
      subjects: [...subjects, ...beginnings.flatMap(subjectsOf)],
    };
  });
  const changes = await changesBefore(db, outages);
  return asked.map(({ row }, index) => {
    const own = mutes.get(row.fingerprint) ?? [];
    const [first, ...others] = inScope.get(row.fingerprint) ?? [];
    const whole = environments && first ? together([first, ...others]) : row;
    return {
      ...statusOf(whole),
      reopenedAt: iso(whole.reopened_at),
      ...mutingOf(own, first ? [first, ...others] : [], environments),
      episodes: (everywhere.get(row.fingerprint) ?? []).map((episode) => describe(episode, own)),
      ...(work.get(row.fingerprint) ?? NO_WORK),
      changes: changes[index] ?? [],
    };
  });
}

/** By head, one for each environment: the open and then the last seen first. */
async function readWholes(
  db: Queries,
  asked: Asked[],
  environments?: string[],
): Promise<Map<string, EpisodeRow[]>> {
  const heads = new Map(
    asked.flatMap(({ row, merged }) =>
      [row, ...merged].map(({ fingerprint }) => [fingerprint, row.fingerprint]),
    ),
  );
  const among = environments ? sql`and environment in (${sql.join(environments)})` : sql``;
  let rows = await readEpisodes(
    db,
    sql`fingerprint in (${sql.join([...heads.keys()])}) ${among} limit ${ROWS_AT_ONCE}`,
  );
  // Some have an environment for each branch or customer.
  if (rows.length === ROWS_AT_ONCE) {
    rows = [];
    for (const { row, merged } of asked) {
      const first = sql`order by resolved_at is not null, last_seen desc limit ${MAX_EPISODES * (merged.length + 1)}`;
      rows.push(...(await readEpisodes(db, sql`${episodesOf(row.fingerprint, environments)} ${first}`)));
    }
  }
  const isOver = ({ resolved_at }: EpisodeRow): number => Number(resolved_at !== null);
  const wholes = new Map<string, EpisodeRow[]>();
  for (const [head = "", own] of groupBy(rows, ({ fingerprint }) => heads.get(fingerprint))) {
    const each = [...groupBy(own, ({ environment }) => environment).values()].map(together);
    each.sort(
      (a, b) =>
        isOver(a) - isOver(b) || b.last_seen - a.last_seen || (a.environment < b.environment ? -1 : 1),
    );
    wholes.set(head, each.slice(0, MAX_EPISODES));
  }
  return wholes;
}

function describe(episode: EpisodeRow, mutes: MuteRow[]): Episode {
  return {
    environment: episode.environment || null,
    ...statusOf(episode),
    ...mutingUntil(mutedUntil(mutes, episode.environment)),
    began: new Date(episode.began).toISOString(),
    lastSeen: new Date(episode.last_seen).toISOString(),
    spikedAt: iso(episode.spiked_at),
  };
}

function statusOf({ resolved_at, resolved_by }: Pick<CauseRow, "resolved_at" | "resolved_by">): Status {
  return {
    status: resolved_at === null ? "open" : "resolved",
    resolvedAt: iso(resolved_at),
    resolvedBy: resolved_by,
  };
}

/** As `hasStatus` has it. It lasts until the first of them could call again. */
function mutingOf(mutes: MuteRow[], episodes: EpisodeRow[], environments?: string[]): Muting {
  const open = episodes.filter(({ resolved_at }) => resolved_at === null);
  const inScope = mutes.filter(
    ({ everywhere, environment }) => everywhere || (environments?.includes(environment) ?? true),
  );
  const ends =
    open.length > 0
      ? open.map(({ environment }) => mutedUntil(mutes, environment))
      : inScope.map(({ until }) => until);
  return mutingUntil(ends.length > 0 ? ends.reduce((first, end) => Math.min(first, end)) : 0);
}

function mutingUntil(until: number): Muting {
  return { muted: until > 0, mutedUntil: until > 0 && until < FOR_GOOD ? iso(until) : null };
}

function iso(time: number | null): string | null {
  return time === null ? null : new Date(time).toISOString();
}

import { sql } from "kysely";
import { tellOpen, tellResolved } from "../calls/tell.js";
import { changeCauses } from "../store/causes.js";
import { episodesOf, readEpisodes, readTogether } from "../store/episodes.js";
import { addHistory } from "../store/history.js";
import type { CauseRow, EpisodeRow } from "../store/tables.js";
import type { Decision, Objection, Turn } from "./desk.js";

/** Resolving twice keeps the first time, which is what later failures are held against. */
export function resolve(environments?: string[]): Decision {
  return async (turn, head) => {
    const wholes = await wholesIn(turn, head, environments);
    if ("status" in wholes) return wholes;
    const open = wholes
      .filter(({ resolved_at }) => resolved_at === null)
      .map(({ environment }) => environment);
    if (open.length === 0) return undefined;
    const now = Date.now();
    await sql`update inbox_episodes as episode set resolved_at = coalesce(resolved_at, ${now}), settled_at = ${now}
      where ${episodesOf(head.fingerprint, environments && open)}`.execute(turn.db);
    await record(turn, head, "resolved", environments && open);
    await takeStock(turn, head);
    return undefined;
  };
}

/** It waits again for all that it hit. Those who were told that it was resolved are told that it is not. */
export function reopen(environments?: string[]): Decision {
  return async (turn, head) => {
    const wholes = await wholesIn(turn, head, environments);
    if ("status" in wholes) return wholes;
    const resolved = wholes.filter(({ resolved_at }) => resolved_at !== null);
    if (resolved.length === 0) return undefined;
    const names = environments && resolved.map(({ environment }) => environment);
    const now = Date.now();
    await sql`update inbox_episodes as episode
      set resolved_at = null, resolved_by = null, settled_at = null, undone_at = ${now}, heard = ${now}
      where ${episodesOf(head.fingerprint, names)} and resolved_at is not null`.execute(turn.db);
    await record(turn, head, "reopened", names);
    await takeStock(turn, head);
    await tellOpen(turn, head, resolved, { event: "reopened", why: `by ${turn.actor}` });
    return undefined;
  };
}

/** Gives a head the status of its episodes, and tells those who knew of one that it is over. */
export async function takeStock(turn: Turn, head: CauseRow): Promise<void> {
  // The open ones come first.
  const [lead] = await readEpisodes(
    turn.db,
    sql`${episodesOf(head.fingerprint)} order by resolved_at desc nulls first limit 1`,
  );
  // With no report left, its next one is news.
  const { resolved_at, resolved_by } = lead ?? {
    resolved_at: head.resolved_at ?? Date.now(),
    resolved_by: null,
  };
  await changeCauses(turn.db, [head.fingerprint], { resolved_at, resolved_by });
  await tellResolved(turn, head);
}

/** The head's episode in each of these environments, or in all. At least one of them must have one. */
export async function wholesIn(
  turn: Turn,
  head: CauseRow,
  environments?: string[],
): Promise<EpisodeRow[] | Objection> {
  const episodes = await readTogether(turn.db, head.fingerprint, environments);
  if (episodes.length > 0 || !environments) return episodes;
  const names = environments.map((name) => (name ? `in ${JSON.stringify(name)}` : "without an environment"));
  return { status: 404, detail: `${head.fingerprint} has no report ${names.join(" or ")}` };
}

/** One entry for each environment, or one for them all. */
export function record(
  turn: Turn,
  { fingerprint }: CauseRow,
  action: "resolved" | "reopened" | "muted" | "unmuted",
  environments?: string[],
  detail: string | null = null,
): Promise<void> {
  return addHistory(
    turn,
    (environments ?? [null]).map((environment) => ({ fingerprint, action, environment, detail })),
  );
}

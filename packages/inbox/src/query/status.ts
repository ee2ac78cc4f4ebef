import { type RawBuilder, type SqlBool, sql } from "kysely";
import { episodesOf } from "../store/episodes.js";

export interface StatusFilter {
  status?: "open" | "resolved";
  muted?: boolean;
  assignee?: string[];
  environment?: string[];
}

const HEAD = sql<string>`cause.fingerprint`;

/** What the filter asks of the head `cause` itself, and not of its reports. */
export function hasStatus({ status, muted, assignee, environment }: StatusFilter): RawBuilder<SqlBool> {
  const conditions = [sql`1 = 1`];
  if (status) conditions.push(sql`${status === "open" ? sql`` : sql`not`} (${isOpen(environment)})`);
  if (muted !== undefined) conditions.push(sql`${muted ? sql`` : sql`not`} (${isMuted(environment)})`);
  if (assignee) {
    conditions.push(sql`cause.fingerprint in (select coalesce(head, work.fingerprint)
      from inbox_work as work join inbox_causes as assigned on assigned.fingerprint = work.fingerprint
      where assignee in (${sql.join(assignee)}) and not exists (
        select 1 from inbox_work as own where own.fingerprint = assigned.head and own.assignee is not null))`);
  }
  return sql`${sql.join(conditions, sql` and `)}`;
}

function isOpen(environments?: string[]): RawBuilder<SqlBool> {
  if (!environments) return sql`cause.resolved_at is null`;
  return sql`cause.resolved_at is null and exists (select 1 from inbox_episodes as episode
    where ${episodesOf(HEAD, environments)} and episode.resolved_at is null)`;
}

/** It has a mute in these environments, and is open in none of them without one. */
function isMuted(environments?: string[]): RawBuilder<SqlBool> {
  const mutes = sql`select 1 from inbox_mutes as mute where mute.fingerprint = cause.fingerprint`;
  const among = environments
    ? sql`and (everywhere = 1 or mute.environment in (${sql.join(environments)}))`
    : sql``;
  return sql`exists (${mutes} ${among}) and not exists (select 1 from inbox_episodes as episode
    where ${episodesOf(HEAD, environments)} and episode.resolved_at is null
      and not exists (${mutes} and (everywhere = 1 or mute.environment = episode.environment)))`;
}

// Version 5: a status for each environment, what people do to causes, and calls to several destinations.
import type { Migration } from "@failform/database";

export const onCall: Migration = (dialect) => {
  const serial =
    dialect === "sqlite" ? "integer primary key" : "bigint generated always as identity primary key";
  const clustered = dialect === "sqlite" ? "without rowid" : "";
  const place = "fingerprint text not null, environment text not null";
  const told = `${place}, destination text not null`;
  const since = (table: string, time: string, episode: string): string =>
    `from ${table} as one where one.fingerprint = ${episode}.fingerprint and one.environment = ${episode}.environment
      and (${episode}.settled_at is null or one.${time} > ${episode}.settled_at)`;
  const recoveredAt = `(select max(one.recovered_at) ${since("inbox_hits", "time", "episode")})`;
  const waits = (episode: string): string => `(
    exists (select 1 ${since("inbox_hits", "time", episode)} and one.recovered_at is null)
    or exists (select 1 ${since("inbox_facet_totals", "last_seen", episode)}
      and one.source not in (select source from inbox_recovering_sources)))`;
  return [
    "alter table inbox_causes add column resolved_by text",
    "update inbox_causes set resolved_by = 'recovery' where resolved_at = recovered_at",
    `create table inbox_episodes (
      ${place}, began bigint not null, subjects text not null, last_seen bigint not null, heard bigint not null,
      resolved_at bigint, resolved_by text, reopened_at bigint, settled_at bigint, recovered_at bigint,
      count bigint not null, burst text not null, spike_began bigint, spiked_at bigint, undone_at bigint,
      primary key (fingerprint, environment)
    ) ${clustered}`,
    "create index inbox_episodes_open on inbox_episodes (heard) where resolved_at is null",
    `create table inbox_mutes (
      ${place}, everywhere integer not null, since bigint not null, until bigint not null,
      primary key (fingerprint, everywhere, environment)
    ) ${clustered}`,
    "create index inbox_mutes_until on inbox_mutes (until)",
    "create table inbox_work (fingerprint text primary key, assignee text, runbook text)",
    `create table inbox_history (
      seq ${serial}, fingerprint text not null, time bigint not null, action text not null,
      actor text, environment text, detail text
    )`,
    "create index inbox_history_cause on inbox_history (fingerprint, seq)",
    "create index inbox_history_own on inbox_history (time) where actor is null",
    `create table inbox_told (
      ${told}, is_current integer not null, events text not null, primary key (fingerprint, environment, destination)
    ) ${clustered}`,
    `create table inbox_untold (
      seq ${serial}, ${told}, created bigint not null, brief text not null, message text not null
    )`,
    "create index inbox_untold_order on inbox_untold (destination, seq)",
    "alter table inbox_notices rename to inbox_calls",
    "drop index inbox_notices_due",
    "alter table inbox_calls add column destination text not null default '--webhook'",
    "alter table inbox_calls add column holds integer not null default 1",
    // Each starts with `{"id":"UUID",`.
    `update inbox_calls set body = substr(body, 1, 45) || '"payload":' || body || '}'`,
    "create index inbox_calls_order on inbox_calls (destination, holds, seq)",
    "create table inbox_allowances (destination text primary key, full_at bigint not null)",
    `create table inbox_incidents (
      ${told}, incident text not null, primary key (destination, fingerprint, environment)
    ) ${clustered}`,
    "create index inbox_incidents_shared on inbox_incidents (incident)",
    ...firstEpisodes(),
    `update inbox_episodes as episode
      set recovered_at = head.recovered_at, settled_at = coalesce(episode.settled_at, cause.own_resolved_at)
      from inbox_causes as cause join inbox_causes as head on head.fingerprint = coalesce(cause.head, cause.fingerprint)
      where cause.fingerprint = episode.fingerprint`,
    // A cause that came back in one environment did not in the others.
    "update inbox_episodes set resolved_at = settled_at where resolved_at is null and settled_at >= last_seen",
    // Every commit writes it, so this also stops a replica that would leave the episodes behind.
    "alter table inbox_causes drop column own_resolved_at",
    "alter table inbox_causes drop column recovered_at",
    // One such hit stood for the expired ones of all environments.
    `insert into inbox_hits select hit.fingerprint, source, episode.environment, subject, time, stated, received, null
      from inbox_hits as hit join inbox_episodes as episode on episode.fingerprint = hit.fingerprint
      where subject = '' and hit.environment = '' and not exists (select 1 from inbox_reports
        where fingerprint = hit.fingerprint and environment = '' and time = hit.time)
      on conflict do nothing`,
    // Likewise, it may have recovered in some. If it has in all and is open, a person has reopened it.
    `update inbox_episodes as episode set resolved_by = 'recovery', resolved_at = ${recoveredAt}, recovered_at = ${recoveredAt}
      where resolved_at is null and ${recoveredAt} is not null and not ${waits("episode")} and exists (
        select 1 from inbox_causes as cause
          join inbox_causes as member on member.fingerprint = coalesce(cause.head, cause.fingerprint) or member.head = coalesce(cause.head, cause.fingerprint)
          join inbox_episodes as other on other.fingerprint = member.fingerprint
        where cause.fingerprint = episode.fingerprint and other.resolved_at is null and ${waits("other")})`,
    `delete from inbox_told where exists (select 1 from inbox_episodes
      where fingerprint = inbox_told.fingerprint and environment = inbox_told.environment and resolved_at is not null)`,
  ];
};

/**
 * Gives each cause its status in every environment that it was seen in, and takes the webhook to have been told.
 * Where reports are still to be regrouped this does nothing, and is run again after that.
 */
export function firstEpisodes(): string[] {
  return [
    `insert into inbox_episodes select cause.fingerprint, environment,
        case when head.reopened_at between first and last then head.reopened_at
          when head.reopened_at > last then last else first end,
        '[]', last, ${Date.now()}, head.resolved_at, head.resolved_by, head.reopened_at,
        case when head.resolved_by is null then head.resolved_at end, null, total, '[]', null, null, null
      from (
        select fingerprint, environment, min(first_seen) as first, max(last_seen) as last, sum(count) as total
        from inbox_facet_totals where not exists (select 1 from inbox_regrouping) group by fingerprint, environment
      ) as seen join inbox_causes as cause on cause.fingerprint = seen.fingerprint
      join inbox_causes as head on head.fingerprint = coalesce(cause.head, cause.fingerprint)`,
    `insert into inbox_told select fingerprint, environment, '--webhook', 1, 'opened,unmuted,resolved'
      from inbox_episodes where resolved_at is null`,
  ];
}

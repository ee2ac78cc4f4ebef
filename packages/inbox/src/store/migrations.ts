import type { Migration } from "@failform/database";
import { onCall } from "./migration-on-call.js";
import { searchMigration } from "./migration-search.js";

/** A released migration never changes. */
export const migrations: Migration[] = [
  (dialect) => {
    const serial =
      dialect === "sqlite" ? "integer primary key" : "bigint generated always as identity primary key";
    const clustered = dialect === "sqlite" ? "without rowid" : "";
    const facet = `fingerprint text not null, source text not null, environment text not null,
      phase text not null, fault text not null`;
    return [
      `create table inbox_reports (
        seq ${serial}, id text not null, ${facet}, subject text not null,
        time bigint not null, received bigint not null, words text not null, report text not null
      )`,
      "create unique index inbox_reports_identity on inbox_reports (id, source)",
      "create index inbox_reports_time on inbox_reports (time)",
      "create index inbox_reports_cause on inbox_reports (fingerprint, time)",
      `create table inbox_causes (
        fingerprint text primary key, name text not null, message text not null, hint text,
        subjects text not null, last_seen bigint not null, resolved_at bigint, reopened_at bigint
      )`,
      "create index inbox_causes_last_seen on inbox_causes (last_seen, fingerprint)",
      `create table inbox_totals (
        ${facet}, count bigint not null, first_seen bigint not null, last_seen bigint not null,
        primary key (fingerprint, source, environment, phase, fault)
      ) ${clustered}`,
      `create table inbox_hours (
        hour bigint not null, ${facet}, count bigint not null,
        primary key (fingerprint, hour, source, environment, phase, fault)
      ) ${clustered}`,
      `create table inbox_notices (
        seq ${serial}, created bigint not null, due bigint not null, attempts integer not null, body text not null
      )`,
      "create index inbox_notices_due on inbox_notices (due)",
    ];
  },
  (dialect) => {
    const clustered = dialect === "sqlite" ? "without rowid" : "";
    // Names that are as frequent then come in the same order in both databases.
    const byBytes = dialect === "sqlite" ? "" : 'collate "C"';
    return [
      // No report is read: neither database rewrites a table for a column with a constant default.
      "alter table inbox_reports add column count bigint not null default 1",
      "alter table inbox_reports add column span bigint not null default 0",
      "alter table inbox_reports add column samples text not null default ''",
      // The new names also stop a replica of version 1, which would leave the other totals behind.
      "alter table inbox_totals rename to inbox_facet_totals",
      "alter table inbox_hours rename to inbox_facet_hours",
      `create table inbox_cause_totals (
        fingerprint text primary key, count bigint not null, first_seen bigint not null, last_seen bigint not null
      ) ${clustered}`,
      `insert into inbox_cause_totals select fingerprint, sum(count), min(first_seen), max(last_seen)
        from inbox_facet_totals group by fingerprint`,
      `create table inbox_cause_hours (
        fingerprint text not null, hour bigint not null, count bigint not null, primary key (fingerprint, hour)
      ) ${clustered}`,
      `insert into inbox_cause_hours select fingerprint, hour, sum(count)
        from inbox_facet_hours where count > 0 group by fingerprint, hour`,
      `create table inbox_shares (
        fingerprint text not null, dimension text not null, name text ${byBytes} not null, count bigint not null,
        primary key (fingerprint, dimension, name)
      ) ${clustered}`,
      ...["source", "environment", "phase", "fault"].map(
        (name) => `insert into inbox_shares select fingerprint, '${name}', ${name}, sum(count)
          from inbox_facet_totals where ${name} != '' group by fingerprint, ${name}`,
      ),
      "insert into inbox_shares select '', dimension, name, sum(count) from inbox_shares group by dimension, name",
      "create index inbox_shares_rank on inbox_shares (fingerprint, dimension, count desc, name)",
      `create table inbox_names (
        fingerprint text not null, dimension text not null, count bigint not null,
        primary key (fingerprint, dimension)
      ) ${clustered}`,
      `insert into inbox_names select fingerprint, dimension, count(*)
        from inbox_shares group by fingerprint, dimension`,
      "create table inbox_probe (filler text not null)",
    ];
  },
  (dialect) => {
    const clustered = dialect === "sqlite" ? "without rowid" : "";
    return [
      // Every commit writes to the first, so its new name stops a replica that files under the old fingerprints.
      "alter table inbox_shares rename to inbox_cause_shares",
      "alter table inbox_names rename to inbox_share_counts",
      "alter table inbox_causes add column grouping text",
      "alter table inbox_causes add column own_resolved_at bigint",
      "alter table inbox_causes add column merged_into text",
      "alter table inbox_causes add column head text",
      "create index inbox_causes_head on inbox_causes (head) where head is not null",
      `create table inbox_aliases (fingerprint text primary key, cause text not null) ${clustered}`,
      "create index inbox_aliases_cause on inbox_aliases (cause)",
      `create table inbox_mentions (
        fingerprint text not null, kind text not null, name text not null, trouble text not null,
        began bigint not null, primary key (fingerprint, kind, name)
      ) ${clustered}`,
      "create index inbox_mentions_name on inbox_mentions (kind, name, trouble, began)",
      // The reports themselves are read after the start, in steps that outlast it: see upgrade/regroup.ts.
      `create table inbox_regrouping (
        step integer not null, below bigint not null, done bigint not null, total bigint not null
      )`,
      `insert into inbox_regrouping select 0, last + 1, 0, total
        from (select max(seq) as last, count(*) as total from inbox_reports) as reports where total > 0`,
    ];
  },
  (dialect) => {
    const serial =
      dialect === "sqlite" ? "integer primary key" : "bigint generated always as identity primary key";
    const clustered = dialect === "sqlite" ? "without rowid" : "";
    const target = "source text not null, environment text not null, subject text not null";
    const times = "time bigint not null, stated bigint not null, received bigint not null";
    return [
      // Every commit reads it, so its new name stops a replica that would leave failures out of inbox_hits.
      "alter table inbox_aliases rename to inbox_cause_aliases",
      "alter table inbox_causes add column recovered_at bigint",
      `create table inbox_events (
        seq ${serial}, kind text not null, id text not null, ${target}, ${times}, event text not null
      )`,
      "create unique index inbox_events_identity on inbox_events (id, source, kind)",
      "create index inbox_events_changes on inbox_events (time, seq) where kind = 'change'",
      "create index inbox_events_recoveries on inbox_events (subject, source, environment, time) where kind = 'recovery'",
      // No report is read here: see store/recovering-sources.ts.
      `create table inbox_recovering_sources (source text primary key) ${clustered}`,
      `create table inbox_hits (
        fingerprint text not null, ${target}, ${times}, recovered_at bigint,
        primary key (fingerprint, source, environment, subject)
      ) ${clustered}`,
      "create index inbox_hits_waiting on inbox_hits (subject) where recovered_at is null",
    ];
  },
  onCall,
  searchMigration,
];

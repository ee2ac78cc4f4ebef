import type { Database } from "@failform/database";
import { type Generated, type Kysely, sql } from "kysely";
import type { Cause, HistoryEntry, RelatedCause } from "../answers.js";
import type { SearchTables } from "./search-tables.js";

export const DIMENSIONS = ["source", "environment", "phase", "fault"] as const;
export const FACET = ["fingerprint", ...DIMENSIONS] as const;
export type Dimension = (typeof DIMENSIONS)[number];
/** What reports are counted by. An absent value is "", so that these can form a key. */
export type Facet = Record<(typeof FACET)[number], string>;

/** The fingerprint under which the shares of all causes together are kept. */
export const ALL_CAUSES = "";

// Times are milliseconds since 1970.
export interface ReportRow extends Facet {
  id: string;
  subject: string;
  /** The `sampleKey` of each sample subject of a folded report. */
  samples: string;
  /** How many failures it stands for. */
  count: number;
  /** When the last of them happened, but never later than `received`: a sender's clock may be ahead. */
  time: number;
  /** How long before that the first happened. */
  span: number;
  received: number;
  /** What a text search looks through, in lower case. */
  words: string;
  report: string;
}

/** JSON holds no line break, so one key is never found within another. */
export function sampleKey(subject: string): string {
  return `\n${JSON.stringify(subject)}\n`;
}

export function subjectsInSamples(samples: string): string[] {
  return samples.split("\n").flatMap((line): string[] => (line ? [JSON.parse(line)] : []));
}

export interface CauseRow {
  fingerprint: string;
  name: string;
  message: string;
  hint: string | null;
  /** A JSON list, latest first. */
  subjects: string;
  /** As JSON. Null for a cause that only fingerprint version 1 holds together. */
  grouping: string | null;
  last_seen: number;
  /** These three sum up the episodes of a head and its members. It is resolved when they all are. */
  resolved_at: number | null;
  resolved_by: Cause["resolvedBy"];
  reopened_at: number | null;
  /** The cause that a person merged it into. */
  merged_into: string | null;
  /** The end of that chain of merges, which stands for them all and has their status. */
  head: string | null;
}

/** A cause in one environment. Merged causes keep their own, and are open there together if any of them is. */
export interface EpisodeRow extends Pick<CauseRow, "resolved_at" | "resolved_by" | "reopened_at"> {
  fingerprint: string;
  environment: string;
  /** When the first failure of this outage happened. */
  began: number;
  /** A JSON list of the first few that it hit. */
  subjects: string;
  last_seen: number;
  /** When a report last arrived, or a person reopened it. */
  heard: number;
  /** What failed until then is not waited for: a person or a quiet time has resolved it. */
  settled_at: number | null;
  /** When all that it hit had last recovered. */
  recovered_at: number | null;
  /** When a person last reopened it. */
  undone_at: number | null;
  /** Failures since it began. */
  count: number;
  /** Those of the latest few minutes, as JSON, by which a spike is seen. */
  burst: string;
  /** When its latest spike began, and was last seen. */
  spike_began: number | null;
  spiked_at: number | null;
}

/** Only those of a head count. */
export interface MuteRow {
  fingerprint: string;
  /** 1 if it is for every environment, and then `environment` is "". */
  everywhere: number;
  environment: string;
  since: number;
  until: number;
}

export interface HistoryRow extends Pick<HistoryEntry, "action" | "environment" | "detail"> {
  fingerprint: string;
  time: number;
  actor: string | null;
}

/** What a destination knows an outage by. */
export interface Told {
  /** That of the head at the time. */
  fingerprint: string;
  environment: string;
  destination: string;
}

/** A call that is worded, and tried until it arrives. */
export interface CallRow {
  destination: string;
  created: number;
  due: number;
  attempts: number;
  /** 1 while later calls wait for it, which is unless the destination has refused it. */
  holds: number;
  /** A `Message` as JSON. One from before there were routes has only its `id` and `payload`. */
  body: string;
}

/** Something that a cause names. Causes that have one in common are related. */
export interface Mention {
  fingerprint: string;
  /** `words` relates nothing: see rejoin.ts. */
  kind: RelatedCause["by"] | "words";
  /** A host, an address, an alert's target, a server's trouble, or the cause that the upgrade sends new reports to. */
  name: string;
  /** What is wrong at an address, whether a trouble's server is `named` or `unnamed`, or the words themselves. */
  trouble: string;
  /** Of a host, target or trouble: when the cause was first seen, or seen again after being resolved. Otherwise 0. */
  began: number;
}

/** What fails and recovers, and when it last did. */
interface Sighting {
  source: string;
  environment: string;
  subject: string;
  /** Never later than `received`. */
  time: number;
  /** By the sender's clock, which alone gives the order of what it dates in the future. */
  stated: number;
  received: number;
}

/** A recovery or a change. */
export interface EventRow extends Sighting {
  kind: "recovery" | "change";
  id: string;
  /** As JSON. */
  event: string;
}

/** The last failure of one subject for one cause. The subject "" stands for those that no report names. */
export interface Hit extends Sighting {
  fingerprint: string;
}

export interface Total {
  fingerprint: string;
  count: number;
  first_seen: number;
  last_seen: number;
}

interface Hour {
  fingerprint: string;
  /** The start of the hour. */
  hour: number;
  count: number;
}

export interface Tables extends SearchTables {
  inbox_reports: ReportRow & { seq: Generated<number> };
  inbox_causes: CauseRow;
  /** Fingerprints that stand for a cause with another one. */
  inbox_cause_aliases: { fingerprint: string; cause: string };
  inbox_mentions: Mention;
  /** Holds a row until the reports of an earlier release are regrouped: those from `below` up are, in this step. */
  inbox_regrouping: { step: number; below: number; done: number; total: number };
  /** These six are kept up as reports come and go, so that listing causes reads no report. */
  inbox_cause_totals: Total;
  inbox_cause_hours: Hour;
  inbox_facet_totals: Total & Facet;
  inbox_facet_hours: Hour & Facet;
  /** How often a cause had each source, environment, phase and fault. */
  inbox_cause_shares: { fingerprint: string; dimension: Dimension; name: string; count: number };
  /** How many such shares it has. */
  inbox_share_counts: { fingerprint: string; dimension: Dimension; count: number };
  inbox_events: EventRow & { seq: Generated<number> };
  /** The sources that have ever sent a recovery. */
  inbox_recovering_sources: { source: string };
  /** What the failures of those sources hit, and those of others that have expired. */
  inbox_hits: Hit & { recovered_at: number | null };
  /** Holds a row only while the inbox tries whether it can write again. */
  inbox_probe: { filler: string };
  inbox_episodes: EpisodeRow;
  /** These three outlast their cause, and are there for its next outage. */
  inbox_mutes: MuteRow;
  inbox_work: { fingerprint: string; assignee: string | null; runbook: string | null };
  inbox_history: HistoryRow & { seq: Generated<number> };
  /** Who has heard of an open cause, and which `events` of it they take. `is_current` is 0 if it has returned since. */
  inbox_told: Told & { is_current: number; events: string };
  /** What is still to be told, alone (`message`) or in a digest (`brief`). Both are JSON. */
  inbox_untold: Told & { seq: Generated<number>; created: number; brief: string; message: string };
  inbox_calls: CallRow & { seq: Generated<number> };
  /** When each destination will have its whole allowance of calls again. */
  inbox_allowances: { destination: string; full_at: number };
  /** The incident that holds each outage. Those of one digest share one. */
  inbox_incidents: Told & { incident: string };
}

/** The primary key of each table of counts. */
export const KEYS = {
  inbox_cause_totals: ["fingerprint"],
  inbox_cause_hours: ["fingerprint", "hour"],
  inbox_facet_totals: FACET,
  inbox_facet_hours: ["fingerprint", "hour", ...DIMENSIONS],
  inbox_cause_shares: ["fingerprint", "dimension", "name"],
  inbox_share_counts: ["fingerprint", "dimension"],
} as const;

export type CountTable = keyof typeof KEYS;
/** The database, or a transaction in it. */
export type Store = Database<Tables>;
export type Queries = Kysely<Tables>;

// Any number would do, as long as every replica uses the same.
const WRITE_LOCK = 0x69_6e_62_78;

/** A transaction that runs alone, across replicas, as every one does in SQLite. So none can deadlock. */
export function write<Result>(store: Store, work: (tx: Store) => Promise<Result>): Promise<Result> {
  return store.db.transaction().execute(async (db) => {
    if (store.dialect === "postgres") await sql`select pg_advisory_xact_lock(${WRITE_LOCK})`.execute(db);
    return work({ ...store, db });
  });
}

/** Keeps a statement under both databases' limits on parameters, and the number of distinct ones small. */
export function chunks<Item>(items: Item[], size = 100): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

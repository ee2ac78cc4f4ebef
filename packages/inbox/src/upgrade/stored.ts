import type { Rule } from "@failform/diagnose";
import type { Report } from "@failform/error-envelope/schema";
import type { SelectQueryBuilder } from "kysely";
import { file } from "../ingest/file.js";
import { readSamples } from "../samples.js";
import type { Arrival } from "../store/arrival.js";
import { FACET, type Queries, type ReportRow, type Tables } from "../store/tables.js";

export type StoredRow = Omit<ReportRow, "words"> & { seq: number };

/** A stored report, whose `row` is as it stands, and the `fingerprint` that it would get today. */
export type Stored = Arrival & { seq: number; fingerprint: string };

export function selectStored(db: Queries): SelectQueryBuilder<Tables, "inbox_reports", StoredRow> {
  const columns = ["seq", "id", "subject", "samples", "count", "time", "span", "received", "report"] as const;
  return db.selectFrom("inbox_reports").select([...columns, ...FACET]);
}

export function readStored(row: StoredRow, rules?: readonly Rule[]): Stored {
  const { data, subjects = "[]" }: Report = JSON.parse(row.report);
  const samples = readSamples(subjects) ?? [];
  const hit = [...samples.toReversed(), row.subject].filter(Boolean);
  return { ...file(data, row.subject, { rules }), seq: row.seq, row: { ...row, words: "" }, subjects: hit };
}

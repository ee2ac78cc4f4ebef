// What the API answers. The page reads these types too.
import type { Report } from "@failform/error-envelope/schema";

export interface Page<Result> {
  results: Result[];
  /** Give it as `cursor` for the next page. Null on the last. */
  next: string | null;
}

export interface StoredReport extends Report {
  fingerprint: string;
  received: string;
}

/** The reports that share a fingerprint. Counts, times and the trend cover those that match the filter. */
export interface Cause {
  fingerprint: string;
  /** The root cause, as its latest report words it. */
  name: string;
  message: string;
  hint: string | null;
  status: "open" | "resolved";
  resolvedAt: string | null;
  /** When it last came back after being resolved. */
  reopenedAt: string | null;
  count: number;
  firstSeen: string;
  lastSeen: string;
  /** What it hit, most often first. */
  sources: Share[];
  environments: Share[];
  phases: Share[];
  faults: Share[];
  /** The latest few, whatever the filter. */
  subjects: string[];
  /** Reports in equal steps of time, oldest first. */
  trend: { start: string; stepSeconds: number; counts: number[] };
}

export interface Share {
  name: string;
  count: number;
}

/** The values that each filter can take. */
export type Choices = Record<"source" | "environment" | "phase" | "fault", string[]>;

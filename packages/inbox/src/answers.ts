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
  /** Failures: a folded report counts as all that it stands for. */
  count: number;
  firstSeen: string;
  lastSeen: string;
  /** What it hit: the 50 most frequent of each. */
  sources: Share[];
  environments: Share[];
  phases: Share[];
  faults: Share[];
  /** How many different ones it hit, listed or not. */
  totals: Record<"sources" | "environments" | "phases" | "faults", number>;
  /** The filter matched more names than one search tells apart, so the lists and `totals` cover only some. */
  partial: boolean;
  /** The latest few, whatever the filter. */
  subjects: string[];
  /** Failures in equal steps of time, oldest first. */
  trend: { start: string; stepSeconds: number; counts: number[] };
}

export interface Share {
  name: string;
  count: number;
}

type ByFilter<Value> = Record<"source" | "environment" | "phase" | "fault", Value>;

/** The 200 most frequent values of each filter. */
export interface Choices extends ByFilter<string[]> {
  /** How many values each has, listed or not. */
  totals: ByFilter<number>;
}

// What the API answers. The page reads these types too.
import type { Grouping } from "@failform/error-envelope";
import type { Change, Report } from "@failform/error-envelope/schema";

/** One page of `GET /v1/reports`, `/v1/causes` or `/v1/changes`. */
export interface Page<Result> {
  /** The latest first. */
  results: Result[];
  /** Give it as `cursor` for the next page. Null on the last. */
  next: string | null;
  /** How many match, on all pages. A folded report counts as the failures that it stands for. */
  total: number;
  /** It stopped counting, so there are at least `total`. */
  partial: boolean;
}

/** A report as the inbox gives it back. */
export interface StoredReport extends Report {
  /** That of its cause, which the inbox computes itself. */
  fingerprint: string;
  /** When it arrived, as an ISO time. */
  received: string;
}

/** A change as the inbox gives it back. */
export interface StoredChange extends Change {
  /** When it arrived, as an ISO time. */
  received: string;
}

/** The reports that share a fingerprint, or were merged. Counts, times and the trend cover those that match the filter. */
export interface Cause {
  /** Names it in `/v1/causes/FINGERPRINT`. */
  fingerprint: string;
  /** The root cause's name. */
  name: string;
  /** The root cause, as its latest report words it. */
  message: string;
  /** The latest advice that a report gave. */
  hint: string | null;
  /** Why its reports are together. Null if it was resolved before an upgrade, and new reports go elsewhere. */
  grouping: Grouping | null;
  /** The causes that were merged into it. Its figures cover them too. */
  merged: Pick<Cause, "fingerprint" | "name" | "message" | "grouping">[];
  /** Open if it is in any environment of the filter. It reopens for a failure that happened after `resolvedAt`. */
  status: "open" | "resolved";
  /** An ISO time, as all of these are. Null while it is open. */
  resolvedAt: string | null;
  /** `recovery` if all that it hit has recovered, the last at `resolvedAt`. `quiet` if it stopped. Null for a person. */
  resolvedBy: "recovery" | "quiet" | null;
  /** Whether nobody is called for it, wherever it is open among the filter's environments. */
  muted: boolean;
  /** When that ends. Null if it is muted for good, or not at all. */
  mutedUntil: string | null;
  /** Its status in each environment, whatever the filter: at most 50, the open and then the last seen first. */
  episodes: Episode[];
  /** Who is on it. */
  assignee: string | null;
  /** An `http` or `https` address that a person gave it. */
  runbook: string | null;
  /** At most 10 that were made shortly before it began or came back. Each is a possible cause, and no more. */
  changes: CauseChange[];
  /** When it last came back after being resolved. */
  reopenedAt: string | null;
  /** Failures: a folded report counts as all that it stands for. 0 if only a merge is left of it. */
  count: number;
  /** Unfiltered, this may be the time of a report that has since expired. */
  firstSeen: string;
  /** When its first failure happened, whatever the filter. */
  firstEver: string;
  /** When the latest failure happened. */
  lastSeen: string;
  /** The apps that it hit: the 50 most frequent, as in the next three lists. */
  sources: Share[];
  /** The environments that it hit. */
  environments: Share[];
  /** The outermost phases of its failures. */
  phases: Share[];
  /** The innermost faults of its failures. */
  faults: Share[];
  /** How many different ones it hit, listed or not. */
  totals: Record<"sources" | "environments" | "phases" | "faults", number>;
  /** The filter matched more names than one search tells apart, so the lists and `totals` cover only some. */
  partial: boolean;
  /** The latest few. */
  subjects: string[];
  /** Failures in equal steps of time, oldest first. */
  trend: { start: string; stepSeconds: number; counts: number[] };
}

/** What the routes of one cause answer. */
export interface CauseInFull extends Cause {
  /** At most 20 that may be the same outage. */
  related: RelatedCause[];
  /** Null if it is resolved, or none of its sources has sent a recovery. */
  recovery: RecoveryProgress | null;
  /** The subjects of the reports that match the filter. */
  affected: {
    /** The 50 most frequent. */
    subjects: Share[];
    /** How many different ones there are, listed or not. */
    total: number;
    /** It has too many reports to read them all, so these are of the latest. */
    partial: boolean;
  };
  /** What people wrote on it: the latest 100, the latest first. */
  notes: HistoryEntry[];
  /** What happened to it and who did what, notes too: the latest 100, the latest first. */
  history: HistoryEntry[];
}

/** A cause in one environment, where it opens and resolves on its own. */
export interface Episode
  extends Pick<Cause, "status" | "resolvedAt" | "resolvedBy" | "muted" | "mutedUntil"> {
  /** Null for the reports that name none. */
  environment: string | null;
  /** When it began there, or last came back. */
  began: string;
  /** When it last failed there. */
  lastSeen: string;
  /** When it was last far above its usual rate, since it began. */
  spikedAt: string | null;
}

/** A change that may have to do with a cause. */
export interface CauseChange extends StoredChange {
  /** What else it has in common with the cause, besides the environment. Those that have something come first. */
  shares: ("subject" | "source")[];
  /** How long before the cause began, came back or spiked it was made. */
  secondsBefore: number;
}

/** One thing that happened to a cause. */
export interface HistoryEntry {
  /** An ISO time. */
  time: string;
  /** `reopened` and `resolved` are a person's or the inbox's. `returned` is after a quiet time. */
  action:
    | ("opened" | "reopened" | "returned" | "spiked" | "resolved")
    | ("muted" | "unmuted" | "assigned" | "noted" | "runbook" | "merged" | "unmerged");
  /** The name of the token, or `someone` if it has none. Null if the inbox did it. */
  by: string | null;
  /** Null if it was for every environment, and "" for the reports that name none. */
  environment: string | null;
  /**
   * `noted`: the note. `assigned`: to whom. `runbook`: the address. `muted`: until when. `merged`, `unmerged`: the
   * other cause. `resolved` by the inbox: `recovery` or `quiet`. Null where it was taken away, or is for good.
   */
  detail: string | null;
}

/** What resolving, reopening, muting or unmuting several causes at once answers. */
export interface BulkAnswer {
  /** The fingerprints that now are as was asked. */
  done: string[];
  /** Those that no cause has, or whose cause was never seen in the environments that were asked for. */
  missing: string[];
}

/** How far an open cause is from resolving by itself, whatever the filter. */
export interface RecoveryProgress {
  /** The 50 that failed last, of those that have not recovered. */
  failing: HitSubject[];
  /** The 50 that recovered last. */
  recovered: HitSubject[];
  /** How many of each there are, listed or not. */
  totals: Record<"failing" | "recovered", number>;
  /** It hit over 5,000 subjects, so the lists and `totals` cover only some. */
  partial: boolean;
  /** It hit something that no report names, so only a person can resolve it. */
  unnamed: boolean;
  /** At most 10 of its sources that have never sent a recovery. It waits for their subjects too. */
  silentSources: string[];
}

/** Something that a cause hit. */
export interface HitSubject {
  /** The app that reported it. */
  source: string;
  /** Null if its reports name none. */
  environment: string | null;
  /** As its reports name it. */
  subject: string;
  /** When it last failed. */
  failedAt: string;
  /** When it was first said to be well after that. */
  recoveredAt: string | null;
}

/** A guess, for a person to merge or not. */
export interface RelatedCause extends Pick<Cause, "fingerprint" | "name" | "message" | "status"> {
  /**
   * `host`: they began together, and name the same host or service. `address`: they have the same trouble at one
   * address. `target`: one is an alert that a target is down, which the other names. `trouble`: they began together
   * with the same trouble, and only one says at which server. `upgrade`: they would be one, had not only one of them
   * been resolved before the upgrade.
   */
  by: "host" | "address" | "target" | "trouble" | "upgrade";
  /** That host, service, address, target or trouble. For `upgrade`, the fingerprint of the one that new reports go to. */
  shared: string;
}

/** How much of a cause one source, environment, phase or fault has. */
export interface Share {
  /** The source, environment, phase or fault. */
  name: string;
  /** Its failures. */
  count: number;
}

type ByFilter<Value> = Record<"source" | "environment" | "phase" | "fault", Value>;

/** The 200 most frequent values of each filter. */
export interface Choices extends ByFilter<string[]> {
  /** How many values each has, listed or not. */
  totals: ByFilter<number>;
}

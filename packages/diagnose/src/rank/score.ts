import type { Log, Span } from "../lines/log.js";
import type { Candidate } from "./candidates.js";
import { distanceToEnd } from "./distance.js";
import { outlivedIn } from "./outlived.js";

export type Scored = Candidate & { score: number; isOutlived: boolean };

const STALE = { minutes: 30, penalty: 1.5 };
const TIME = /^\W?(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d):(\d\d)/;
const OUTLIVED_PENALTY = 3.5;

export function scoreAll(log: Log, candidates: Candidate[], span: Span): Scored[] {
  const outlived = outlivedIn(log, span, candidates);
  return candidates.map((candidate) => {
    const isOutlived = outlived(candidate);
    return {
      ...candidate,
      isOutlived,
      score: scoreOf(log, candidate, span) - (isOutlived ? OUTLIVED_PENALTY : 0),
    };
  });
}

/** A run ends soon after what stops it, and what it logs again and again did not stop it. */
function scoreOf(log: Log, candidate: Candidate, span: Span): number {
  const { kind, weight, repeats } = candidate;
  const doublings = Math.log2(1 + distanceToEnd(log, candidate, span) / 15);
  // Test runners carry on after a failure, and they and compilers repeat themselves.
  const distance = Math.min(5, doublings * (kind === "test" ? 0.25 : 0.7));
  // A warning is the other way round: once is routine, and again and again is a fault that lasts.
  const mayRepeat = kind === "test" || kind === "diagnostic" || kind === "doubt" || candidate.isRetried;
  const routine = mayRepeat ? 0 : Math.min(4, 0.6 * Math.log2(repeats));
  const stale = kind === "statement" && isStale(log, candidate.index, span) ? STALE.penalty : 0;
  const lasting = kind === "doubt" ? Math.min(1.5, Math.log2(repeats)) : 0;
  // However far away a stated cause is, it says more than an announcement.
  return (kind === "announcement" ? -10 : weight) - distance - routine - stale + lasting;
}

/** Whether the log went on for a long time after the line, where both give their time. */
function isStale(log: Log, index: number, span: Span): boolean {
  const minutesAt = (at: number): number => {
    const [, year, month, day, hour, minute] = TIME.exec(log.at(at).shown) ?? [];
    return Date.parse(`${year}-${month}-${day}T${hour}:${minute}Z`) / 60_000;
  };
  return minutesAt(span.end - 1) - minutesAt(index) > STALE.minutes;
}

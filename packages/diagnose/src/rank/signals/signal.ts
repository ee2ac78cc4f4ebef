import { anyOf, type Wordings } from "../../patterns.js";

export type Kind =
  /** The heading of a failed test. What went wrong usually follows it. */
  | "test"
  /** A cross or a FAILED: a failed test in a test run, and elsewhere a statement. */
  | "mark"
  /** What a test expected, and what it got. */
  | "assertion"
  /** A compiler's or a linter's finding. The first of a series matters most. */
  | "diagnostic"
  | "exception"
  /** What a format read in several lines. */
  | "block"
  /** Any other statement of a cause. */
  | "statement"
  /** Counts only when something else shows that the run failed. */
  | "doubt"
  /** Says that something failed, and not why. */
  | "announcement";

/** A way in which tools say that something went wrong. It is tried on a line's body. */
export interface Signal {
  kind: Kind;
  /** From 1 to 10: how surely such a line is the reason for a failed run. */
  weight: number;
  pattern: RegExp;
}

/** A signal for each entry. Lines that match the same entry may form a series. */
export function signals(kind: Kind, weight: number, entries: Wordings[]): Signal[] {
  return entries.map((entry) => ({ kind, weight, pattern: anyOf(entry) }));
}

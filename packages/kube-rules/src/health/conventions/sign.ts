import type { Statement } from "../verdict.js";

/**
 * What one part of a status says. Of several, the first here counts: so a failure that is only inferred
 * gives way to word of work in hand, and a stated one does not.
 */
const MEANINGS = ["failed", "working", "troubled", "unready", "ready"] as const;
export type Meaning = (typeof MEANINGS)[number];

export interface Sign extends Statement {
  meaning: Meaning;
  /** The bare fact, for when there are no words: "Ready is False". */
  fact: string;
  isFinal?: boolean;
  /** It sums up other parts, whose words say more. */
  isSummary?: boolean;
}

/** What the rules know of the object besides the part that they read. */
export interface Subject {
  generation: number;
  /** It runs to an end. */
  isTask: boolean;
  /** What is read is only one part or aspect of it. */
  isPart?: boolean;
}

export function isFailure({ meaning }: Sign): boolean {
  return meaning === "failed" || meaning === "troubled";
}

/** The sign that decides. Among equals, it is the one that explains most. */
export function weightiest(signs: Sign[]): Sign | undefined {
  const rank = ({ meaning, message, reason, isSummary }: Sign): number =>
    MEANINGS.indexOf(meaning) * 8 + (message ? 0 : 4) + (isSummary ? 2 : 0) + (reason ? 0 : 1);
  return signs.toSorted((a, b) => rank(a) - rank(b))[0];
}

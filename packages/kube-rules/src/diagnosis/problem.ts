import type { Envelope } from "@failform/error-envelope";
import type { Terminated } from "../objects.js";
import type { Retry } from "./retry.js";

/** When a problem ends a wait, soonest first. */
const ENDINGS = ["now", "restarts", "grace", "deadline"] as const;

/** One thing that is wrong with one pod or workload. */
export interface Problem {
  failure: Envelope;
  ends: (typeof ENDINGS)[number];
  /** It is a step of a healthy start or stop, unless it lasts past `until`. */
  pending?: {
    /** Follows "waiting for". */
    what: string;
    until: number;
    /** Until then, not even a deadline is put down to it. */
    isRoutine?: boolean;
  };
  /** When it began, where the cluster says. */
  since?: number;
  retry?: Retry;
  /** How often the container has been restarted so far. */
  restarts?: number;
  /** Set when the pod was taken away. It may say when, in milliseconds. */
  lost?: { at?: number };
  /** The failure lacks the words that an earlier sight of it may have had. */
  vague?: boolean;
  /** The run whose log may say why. */
  run?: { container: string; terminated: Terminated; previous: boolean };
  /** The pod or workload that has it. */
  subject?: { uid?: string; namespace?: string; pod?: string; owner?: string; workload?: string };
}

/** Adds the details that have a value. */
export function withDetails(envelope: Envelope, more: Partial<Envelope["details"]> = {}): Envelope {
  const details = { ...envelope.details };
  for (const [key, value] of Object.entries(more)) if (value !== undefined) details[key] = value;
  return { ...envelope, details };
}

export function isPending({ pending }: Problem, now: number): boolean {
  return pending !== undefined && now < pending.until;
}

/** What the problems that are only pending wait for, each once. */
export function awaitedIn(problems: readonly Problem[], now: number): string[] {
  const pending = problems.filter((problem) => isPending(problem, now));
  // Replicas wait for the same thing under different names.
  const kinds = new Map(
    pending.map((problem) => [problem.failure.name, `waiting for ${problem.pending?.what}`]),
  );
  return [...kinds.values()];
}

export function byUrgency(a: Problem, b: Problem): number {
  const rank = ({ ends, lost, pending }: Problem): number =>
    ENDINGS.indexOf(ends) + (pending ? 0.75 : lost && ends !== "now" ? 0.5 : 0);
  return rank(a) - rank(b);
}

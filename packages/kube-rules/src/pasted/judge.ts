import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { asWritten, type Event, lastSeen } from "../objects.js";
import type { Reader } from "../reader.js";
import { kindOf } from "./kind.js";
import { verdictOfObject } from "./object.js";
import { verdictOfPod } from "./pod.js";
import type { Verdict } from "./verdict.js";

/** One object as far as a paste shows it: any of its fields may be missing, or all. */
export interface Pasted {
  /** In the API's shape. */
  object: object;
  events: Event[];
  /** When it was printed, on the clock of its own times. */
  now: number;
  /** Its spec is all there, so a limit that is not shown is not set. */
  hasSpec: boolean;
}

// The latest, which bounds the work for one object.
const MAX_EVENTS = 200;

/** What is wrong with it, if anything. `unknown`: it says nothing that the rules can read. */
export function judge(
  { object, events, now, hasSpec }: Pasted,
  reader: Reader,
): Verdict | "unknown" | undefined {
  const inOrder = events
    .map((event) => ({ event, time: lastSeen(event) }))
    .sort((a, b) => a.time - b.time)
    .slice(-MAX_EVENTS)
    .map(({ event }) => asWritten(event));
  const subject = { events: inOrder, now, reader };
  // The rules trust the API's types, and may throw on a paste that has others.
  const judged = ignoringErrors(() => {
    const whole = JSON.parse(JSON.stringify({ ...object, ...kindOf(object) }));
    const isPod = whole.kind === "Pod";
    return { verdict: isPod ? verdictOfPod(whole, !hasSpec, subject) : verdictOfObject(whole, subject) };
  });
  return judged ? judged.verdict : "unknown";
}

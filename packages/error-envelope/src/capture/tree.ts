import { type Envelope, noteOmitted } from "../envelope.js";
import { get, isList, isPlain, keysOf } from "./access.js";
import { type Facts, factsOf } from "./facts.js";
import type { LevelWriter } from "./level.js";

interface Walk {
  writer: LevelWriter;
  /** The levels above this one; meeting one of them again is a cycle. */
  above: Set<unknown>;
  /** Levels that may still be written beside the path to the root cause. */
  spareLevels: number;
  /** Links that may still be followed: a getter can make up a new cause for ever. */
  spareLinks: number;
}

const MAX_MEMBERS = 1000;
const SMALLEST_LEVEL_BYTES = 40;

export function startWalk(writer: LevelWriter, maxBytes: number): Walk {
  const spareLevels = Math.min(maxBytes / SMALLEST_LEVEL_BYTES, 5000);
  return { writer, above: new Set(), spareLevels, spareLinks: 200_000 };
}

/** Captures `thrown` in at most `room` levels. A longer chain keeps its top and its root end. */
export function captureTree(thrown: unknown, room: number, walk: Walk): Envelope {
  const top = factsOf(thrown);
  const path = pathToRoot(top, room, walk);
  const skipped = path.splice(1, path.length - room);
  for (const facts of skipped) walk.above.delete(facts.source);
  walk.spareLevels -= path.length;

  let below: Envelope | undefined;
  for (let depth = path.length - 1; depth > 0; depth--) {
    below = captureLevel(path[depth] ?? top, below, room - depth - 1, walk);
  }
  const envelope = captureLevel(top, below, room - 1, walk);
  noteOmitted(envelope, "cause", skipped.length);
  return envelope;
}

// A loop, as a chain may be deeper than the call stack.
function pathToRoot(top: Facts, room: number, walk: Walk): Facts[] {
  const path = [top];
  let facts = top;
  while (walk.spareLinks-- > 0 || path.length < room) {
    if (facts.source) walk.above.add(facts.source);
    if (!isLink(facts.cause, walk)) {
      facts.cause = undefined;
      facts.memberOnPath = membersOf(facts.errors).findIndex((member) => isLink(member, walk));
    }
    const next = facts.cause ?? get(facts.errors, facts.memberOnPath ?? -1);
    if (next === undefined) break;
    facts = factsOf(next);
    path.push(facts);
  }
  return path;
}

function captureLevel(facts: Facts, below: Envelope | undefined, room: number, walk: Walk): Envelope {
  const envelope = walk.writer.write(facts);
  if (below && facts.cause !== undefined) envelope.cause = below;
  else if (below) envelope.errors = [below];
  if (facts.possibleCause || facts.suppressed || facts.errors) captureSides(envelope, facts, room, walk);
  walk.above.delete(facts.source);
  envelope.message ||= walk.writer.text(standInMessage(envelope));
  return envelope;
}

/** The AggregateError of a refused connection has no message; its members name the addresses. */
function standInMessage({ errors, code, name }: Envelope): string {
  const messages = errors?.slice(0, 5).map((member) => member.message);
  return messages?.join("; ") ?? code ?? name;
}

/** What stands beside the path to the root cause. */
function captureSides(envelope: Envelope, facts: Facts, room: number, walk: Walk): void {
  const captureSide = (field: string, value: unknown): Envelope[] => {
    if (!isLink(value, walk)) return [];
    if (room > 0 && (walk.spareLevels > 0 || field === "possibleCause"))
      return [captureTree(value, room, walk)];
    noteOmitted(envelope, field, 1);
    return [];
  };

  if (facts.possibleCause) {
    const [guess] = captureSide("possibleCause", facts.possibleCause);
    if (guess) envelope.possibleCause = guess;
  }
  for (const field of ["suppressed", "errors"] as const) {
    if (!facts[field]) continue;
    const all = membersOf(facts[field]);
    const start = field === "errors" ? (facts.memberOnPath ?? -1) + 1 : 0;
    const members = [
      ...(envelope[field] ?? []),
      ...all.slice(start).flatMap((one) => captureSide(field, one)),
    ];
    if (members.length > 0) envelope[field] = members;
    if (all.length > 0) noteOmitted(envelope, field, Number(get(facts[field], "length")) - all.length);
  }
}

function isLink(value: unknown, walk: Walk): boolean {
  return (
    value !== undefined &&
    value !== null &&
    value !== "" &&
    typeof value !== "function" &&
    // got gives its errors an empty object as their cause.
    !(isPlain(value) && !get(value, "message") && keysOf(value).length === 0) &&
    !walk.above.has(value)
  );
}

function membersOf(list: unknown): unknown[] {
  if (!isList(list)) return [];
  const length = Math.min(Number(get(list, "length")), MAX_MEMBERS);
  return Array.from({ length }, (_, index) => get(list, index));
}

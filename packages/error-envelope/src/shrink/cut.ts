import { type Envelope, FIELDS, noteOmitted, pathOf, type TextField } from "../envelope.js";
import { shorten } from "../text/shorten.js";

const AMOUNTS = {
  /** Of every text but the root cause's message. */
  textLength: Infinity,
  rootMessageLength: Infinity,
  stackLength: Infinity,
  excerptLength: Infinity,
  /** Of a name, phase, code, fault, culprit or group key. */
  labelLength: Infinity,
  members: Infinity,
  levels: Infinity,
  /** Of a level's details, and of its fields that are not ours. */
  details: Infinity,
};
// A side stands beside the path to a root cause: another member, what was suppressed, or a possible cause.
const EXTRAS = { sides: true, nestedSides: true, omittedCounts: true };

export type Amounts = typeof AMOUNTS;
export type Extras = typeof EXTRAS;
/** How much an envelope may keep. */
export type Limits = Amounts & Extras;
export const NO_LIMITS: Limits = { ...AMOUNTS, ...EXTRAS };

// With less room, a text says nothing.
const SHORTEST_TEXT = 12;
// At this length, only the name and the phase are still worth their room.
const SHORTEST_LABEL = 16;

/** A copy within the limits. A chain that is too long loses the levels just under its top. */
export function cutTree(top: Envelope, limits: Limits, isSide = false): Envelope {
  const path = pathOf(top);
  const skipped = path.splice(1, path.length - limits.levels);
  let below: Envelope | undefined;
  for (const level of path.reverse()) {
    const copy = cutFields(level, limits, !isSide && !below);
    cutLinks(copy, below, limits, isSide);
    if (!limits.omittedCounts) delete copy.omitted;
    below = copy;
  }
  const cut = below ?? top;
  // That levels are missing is said even when nothing else is.
  if (!limits.omittedCounts) noteOmitted(cut, "cause", top.omitted?.cause ?? 0);
  for (const { omitted } of skipped) noteOmitted(cut, "cause", 1 + (omitted?.cause ?? 0));
  return cut;
}

function cutFields(level: Envelope, limits: Limits, isRoot: boolean): Envelope {
  const { textLength, labelLength } = limits;
  const copy = { ...level, name: shorten(level.name, labelLength) };
  copy.phase &&= shorten(copy.phase, labelLength);
  cutUnknownFields(copy, limits);
  cutText(copy, "message", isRoot ? limits.rootMessageLength : textLength);
  cutText(copy, "hint", limits.details > 0 ? textLength : 0);
  cutText(copy, "excerpt", Math.min(textLength, limits.excerptLength));
  if (copy.excerpt !== level.excerpt) delete copy.excerptLine;
  cutText(copy, "stack", Math.min(textLength, limits.stackLength));
  for (const label of ["code", "fault", "culprit", "groupKey"] as const)
    cutText(copy, label, labelLength > SHORTEST_LABEL ? labelLength : 0);
  cutDetails(copy, limits);
  return copy;
}

function cutText(level: Envelope, field: TextField | "fault", maxLength: number): void {
  const whole = level[field] ?? "";
  if (whole.length <= maxLength) return;
  if (maxLength < SHORTEST_TEXT) delete level[field];
  else level[field] = shorten(whole, maxLength);
  noteOmitted(level, field, whole.length - (level[field]?.length ?? 0));
}

/** These are kept whole or not at all, since we do not know what they mean. */
function cutUnknownFields(level: Envelope, { details, textLength }: Limits): void {
  const lost = Object.entries(level)
    .filter(([key]) => !FIELDS.includes(key))
    .filter(([, value], index) => index >= details || JSON.stringify(value).length > textLength);
  for (const [key] of lost) Reflect.deleteProperty(level, key);
  noteOmitted(level, "fields", lost.length);
}

function cutDetails(level: Envelope, { details, textLength }: Limits): void {
  const all = Object.entries(level.details ?? {});
  const kept = all
    .filter(([key]) => key.length <= textLength)
    .slice(0, details)
    .map(([key, value]) => [key, typeof value === "string" ? shorten(value, textLength) : value]);
  if (kept.length > 0) level.details = Object.fromEntries(kept);
  else delete level.details;
  noteOmitted(level, "details", all.length - kept.length);
}

/** `below` is the next level on the path, already cut. It takes the place of the cause or the first member. */
function cutLinks(level: Envelope, below: Envelope | undefined, limits: Limits, isSide: boolean): void {
  const keepsSides = isSide ? limits.nestedSides : limits.sides;
  for (const field of ["errors", "suppressed"] as const) {
    const all = level[field] ?? [];
    const onPath = below && field === "errors" && !level.cause ? [below] : [];
    const others = keepsSides ? all.slice(onPath.length, limits.members) : [];
    const kept = [...onPath, ...others.map((member) => cutTree(member, limits, true))];
    if (kept.length > 0) level[field] = kept;
    else delete level[field];
    noteOmitted(level, field, all.length - kept.length);
  }
  level.cause &&= below ?? null;
  if (!level.possibleCause) return;
  if (keepsSides) level.possibleCause = cutTree(level.possibleCause, limits, true);
  else {
    delete level.possibleCause;
    noteOmitted(level, "possibleCause", 1);
  }
}

import { type Envelope, FIELDS, noteOmitted } from "./envelope.js";
import { shorten } from "./text/shorten.js";

type Limit =
  "text" | "root" | "stack" | "excerpt" | "members" | "levels" | "details" | "sides" | "notes" | "label";
type Limits = Partial<Record<Limit, number>>;

/** Cuts no more than it must, in an order that leaves the root cause's words for last. */
export function shrink(envelope: Envelope, maxBytes: number): Envelope {
  if (sizeOf(envelope) <= maxBytes) return envelope;
  const endless = (pathOf(envelope).at(-1)?.message.length ?? 0) >= maxBytes;
  // biome-ignore format: one stage of cuts a line
  const steps: [Limit, number][] = [
    ["text", 2000], ["root", endless ? maxBytes / 4 : maxBytes], ["stack", 0],
    ["text", 300], ["members", 3], ["levels", 8], ["details", 8], ["excerpt", 0],
    ["members", 1], ["levels", 3], ["text", 120], ["details", 0], ["levels", 2], ["sides", 1], ["sides", 0],
    ["notes", 0], ["text", 60], ["label", 80], ["root", 60], ["text", 12], ["label", 16], ["root", 12],
  ];
  const limits: Limits = {};
  let best = envelope;
  for (const [limit, floor] of steps) {
    let tooHigh = limits[limit] ?? maxBytes;
    let fitting = Math.floor(floor);
    limits[limit] = fitting;
    best = within(envelope, limits, true);
    if (sizeOf(best) > maxBytes) continue;
    while (tooHigh - fitting > 1 + fitting / 50) {
      const middle = (fitting + tooHigh) >> 1;
      const candidate = within(envelope, { ...limits, [limit]: middle }, true);
      if (sizeOf(candidate) > maxBytes) tooHigh = middle;
      else [best, fitting] = [candidate, middle];
    }
    break;
  }
  return best;
}

/** The levels from the top to the root cause. */
export function pathOf(envelope: Envelope): Envelope[] {
  const path = new Set<Envelope>();
  for (
    let level: Envelope | undefined = envelope;
    level && !path.has(level);
    level = level.cause ?? level.errors?.[0]
  ) {
    path.add(level);
  }
  return [...path];
}

function sizeOf(envelope: Envelope): number {
  return new TextEncoder().encode(JSON.stringify(envelope)).length;
}

function within(envelope: Envelope, limits: Limits, isMain: boolean): Envelope {
  const path = pathOf(envelope);
  const skipped = path.splice(1, path.length - (limits.levels ?? Infinity));
  let below: Envelope | undefined;
  for (const level of path.reverse()) {
    const copy = cutFields(level, limits, isMain && !below);
    cutLinks(copy, below, limits, isMain);
    if (level === envelope) {
      for (const { omitted } of skipped) noteOmitted(copy, "cause", 1 + (omitted?.cause ?? 0));
    }
    if (limits.notes === 0) {
      const levels = copy.omitted?.cause ?? 0;
      delete copy.omitted;
      if (level === envelope) noteOmitted(copy, "cause", levels);
    }
    below = copy;
  }
  return below ?? envelope;
}

function cutFields(level: Envelope, limits: Limits, isRoot: boolean): Envelope {
  const { text = Infinity, label = Infinity, details: count = Infinity } = limits;
  const fields = Object.entries(level);
  const unknown = fields.filter(([key]) => !FIELDS.includes(key));
  const lost = unknown.filter(([, value], index) => index >= count || JSON.stringify(value).length > text);
  const copy = { ...level };
  for (const [key] of lost) Reflect.deleteProperty(copy, key);
  noteOmitted(copy, "fields", lost.length);

  for (const [field, room] of [
    ["message", isRoot ? (limits.root ?? Infinity) : text],
    ["hint", count && text],
    ["excerpt", Math.min(text, limits.excerpt ?? text)],
    ["stack", Math.min(text, limits.stack ?? text)],
    ["code", label > 16 ? label : 0],
    ["fault", label > 16 ? label : 0],
  ] as const) {
    const whole = level[field] ?? "";
    if (whole.length <= room) continue;
    if (room < 12) delete copy[field];
    else copy[field] = shorten(whole, room);
    if (label > 80) noteOmitted(copy, field, whole.length - (copy[field]?.length ?? 0));
  }
  copy.name = shorten(level.name, label);
  copy.phase &&= shorten(copy.phase, label);

  const details = Object.entries(level.details ?? {});
  const kept = details.filter(([key]) => key.length <= text).slice(0, count);
  if (kept.length === 0) delete copy.details;
  else {
    copy.details = Object.fromEntries(
      kept.map(([key, value]) => [key, typeof value === "string" ? shorten(value, text) : value]),
    );
  }
  noteOmitted(copy, "details", details.length - kept.length);
  return copy;
}

function cutLinks(level: Envelope, below: Envelope | undefined, limits: Limits, isMain: boolean): void {
  // `sides` is 1 when only the main path keeps what stands beside it, and 0 when nothing does.
  const keepsSides = (limits.sides ?? 2) > (isMain ? 0 : 1);
  const viaMember = below && !level.cause;
  for (const field of ["errors", "suppressed"] as const) {
    const all = level[field] ?? [];
    const onPath = viaMember && field === "errors" ? [below] : [];
    const others = all.slice(onPath.length, keepsSides ? limits.members : 0);
    const kept = [...onPath, ...others.map((member) => within(member, limits, false))];
    if (kept.length > 0) level[field] = kept;
    else delete level[field];
    noteOmitted(level, field, all.length - kept.length);
  }
  level.cause &&= below ?? null;
  if (!level.possibleCause) return;
  if (keepsSides) level.possibleCause = within(level.possibleCause, limits, false);
  else {
    delete level.possibleCause;
    noteOmitted(level, "possibleCause", 1);
  }
}

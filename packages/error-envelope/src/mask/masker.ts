import { cover, type Span } from "./span.js";
import { type Spelling, spellingsOf } from "./spellings.js";

/** Takes a text in pieces, and gives what is safe to show of it so far. */
export type MaskingStream = (piece: string, isLast?: boolean) => string;

// A word also starts after a colour code, an escaped line break or a URL's escape.
const WORD_START = /(?:^|\W|\x1b\[[\d;]*[mK]|\\[nrt]|%[\dA-F]{2})$/;
const LOOK_BACK = 24;

/** Finds known secrets in text, however they are spelled. */
export class Masker {
  private readonly secrets = new Set<string>();
  /** By their first two characters, so that many secrets cost little more than one. */
  private readonly spellings = new Map<string, Spelling[]>();
  private openings: RegExp | undefined;

  constructor(secrets: Iterable<string> = []) {
    for (const secret of secrets) this.add(secret);
  }

  add(secret: string): void {
    if (typeof secret !== "string" || this.secrets.has(secret)) return;
    this.secrets.add(secret);
    for (const spelling of spellingsOf(secret)) {
      for (const opening of openingsOf(spelling)) {
        const alike = this.spellings.get(opening) ?? [];
        if (alike.push(spelling) > 1) continue;
        this.spellings.set(opening, alike);
        this.openings = undefined;
      }
    }
  }

  find(text: string): Span[] {
    return this.scan(text, "").spans;
  }

  /** Changes nothing else, so it suits data. `sanitize` also masks what looks like a secret. */
  mask(text: string): string {
    return cover(text, this.find(text));
  }

  /** Masks as `mask` does, wherever the pieces end: what may be the start of a secret waits for the next. */
  stream(mask?: (secret: string) => string): MaskingStream {
    let shown = "";
    let held = "";
    return (piece, isLast = false) => {
      const text = held + piece;
      const { spans, undecided } = this.scan(text, shown);
      let limit = isLast ? text.length : undecided;
      // A secret that runs into the held part is held whole.
      for (const { start, end } of spans.toReversed()) if (start < limit && end > limit) limit = start;
      const safe = text.slice(0, limit);
      shown = (shown + safe.slice(-LOOK_BACK)).slice(-LOOK_BACK);
      held = text.slice(limit);
      const whole = spans.filter(({ end }) => end <= limit);
      return cover(safe, whole, mask);
    };
  }

  /** From `undecided` on, more text could change the answer. */
  private scan(text: string, before: string): { spans: Span[]; undecided: number } {
    const spans: Span[] = [];
    let undecided = text.length;
    if (this.spellings.size === 0) return { spans, undecided };
    this.openings ??= patternOf([...this.spellings.keys()]);
    const { openings } = this;
    const ends = new Map<Spelling, number>();
    for (let found = openings.exec(text); found; found = openings.exec(text)) {
      const start = found.index;
      openings.lastIndex = start + 1;
      if (found[0].length === 1) undecided = Math.min(undecided, start);
      for (const spelling of this.spellings.get(found[0]) ?? []) {
        if (start < (ends.get(spelling) ?? 0) || (spelling.isWord && !startsWord(text, start, before)))
          continue;
        const { end, isOpen } = follow(spelling, text, start);
        if (isOpen) undecided = Math.min(undecided, start);
        if (end === undefined) continue;
        spans.push({ start, end, secret: spelling.secret });
        ends.set(spelling, end);
      }
    }
    return { spans, undecided };
  }
}

/** The furthest end of the spelling at `start`, and whether the text ran out while it could go on. */
function follow(
  { places, isWord }: Spelling,
  text: string,
  start: number,
): { end?: number; isOpen: boolean } {
  let positions = [start];
  let isOpen = false;
  for (const forms of places) {
    const next: number[] = [];
    for (const position of positions) {
      for (const form of forms) {
        const end = position + form.length;
        if (end > text.length) isOpen ||= form.startsWith(text.slice(position));
        else if (text.startsWith(form, position) && !next.includes(end)) next.push(end);
      }
    }
    if (next.length === 0) return { isOpen };
    positions = next;
  }
  if (isWord) {
    isOpen ||= positions.includes(text.length);
    positions = positions.filter((position) => !/\w/.test(text.charAt(position)));
  }
  return { end: positions.length > 0 ? Math.max(...positions) : undefined, isOpen };
}

function startsWord(text: string, start: number, before: string): boolean {
  return WORD_START.test(
    start < LOOK_BACK ? before + text.slice(0, start) : text.slice(start - LOOK_BACK, start),
  );
}

function openingsOf({ places: [first = [], second = []] }: Spelling): Set<string> {
  const starts = first.flatMap((form) => (form.length > 1 ? form : second.map((next) => form + next)));
  return new Set(starts.map((start) => start.slice(0, 2)));
}

/** Matches an opening, or half of one at the end of the text. */
function patternOf(openings: string[]): RegExp {
  const literal = (text: string): string => text.replace(/\W/g, "\\$&");
  const halves = new Set(openings.map((opening) => literal(opening.charAt(0))));
  return new RegExp(`${openings.map(literal).join("|")}|[${[...halves].join("")}]$`, "g");
}

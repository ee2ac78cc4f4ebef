import { follow, type Trail } from "./follow.js";
import { Openings } from "./openings.js";
import type { Span } from "./span.js";
import { type Spelling, spellingsOf } from "./spellings.js";

// A word also starts after a colour code, an escaped line break or a URL's escape.
const WORD_START = /(?:^|\W|\x1b\[[\d;]*[mK]|\\[nrt]|%[\dA-F]{2})$/;
export const LOOK_BACK = 24;
const LONG_OVERLAP = 64;

/** Finds known secrets in text, however they are spelled. */
export class SecretFinder {
  private readonly secrets = new Set<string>();
  private readonly openings = new Openings();

  constructor(secrets: Iterable<string> = []) {
    for (const secret of secrets) this.add(secret);
  }

  /** One more secret to find from now on. */
  add(secret: string): void {
    if (typeof secret !== "string" || this.secrets.has(secret)) return;
    this.secrets.add(secret);
    for (const spelling of spellingsOf(secret)) this.openings.add(spelling);
  }

  /** Where they stand. Spans may overlap. */
  find(text: string): Span[] {
    return this.scan(text, "").spans;
  }

  /** From `undecided` on, more text could change the answer. */
  protected scan(text: string, before: string): { spans: Span[]; undecided: number } {
    const { openings } = this;
    const spans: Span[] = [];
    let undecided = text.length;
    const furthest = new Map<Spelling, Trail>();
    for (let start = openings.next(text, 0); start < text.length; start = openings.next(text, start + 1)) {
      for (const spelling of openings.at(text, start)) {
        if (spelling.startsWord && !startsWord(text, start, before)) continue;
        const trail = followOnce(spelling, text, start, furthest);
        if (trail?.isOpen) undecided = Math.min(undecided, start);
        if (trail?.isWhole) spans.push({ start, end: trail.end, secret: spelling.secret });
      }
    }
    return { spans, undecided };
  }
}

/** Nothing inside an earlier find. `furthest` keeps the work in line with the text's length. */
function followOnce(
  spelling: Spelling,
  text: string,
  start: number,
  furthest: Map<Spelling, Trail>,
): Trail | undefined {
  const last = furthest.get(spelling);
  if (last?.isWhole && start < last.end) return undefined;
  const trail = follow(spelling, text, start);
  // The secret and the text repeat the same thing. Masking that is safe, and trying each start is slow.
  if (last && Math.min(last.end, trail.end) - start >= LONG_OVERLAP) trail.isWhole = true;
  if (trail.isWhole || trail.end > (last?.end ?? 0)) furthest.set(spelling, trail);
  return trail;
}

function startsWord(text: string, start: number, before: string): boolean {
  return WORD_START.test(
    start < LOOK_BACK ? before + text.slice(0, start) : text.slice(start - LOOK_BACK, start),
  );
}

import { Branch } from "./branch.js";
import type { Spelling } from "./spellings.js";

const LONGEST = 6;
// Past this many, openings have two characters: there are few of those, so the pattern stops changing.
const MANY = 100;

/** Finds where a spelling may start, so that text without one is searched once, by one pattern. */
export class Openings {
  private readonly openings = new Set<string>();
  /** By their first two characters, and by their first for the end of a text. */
  private readonly spellings = new Map<string, Branch>();
  private pattern: RegExp | undefined;

  add(spelling: Spelling): void {
    const length = this.openings.size < MANY ? LONGEST : 2;
    const keys = new Set<string>();
    for (const opening of openingsOf(spelling).map((whole) => whole.slice(0, length))) {
      if (!this.openings.has(opening)) this.pattern = undefined;
      this.openings.add(opening);
      keys.add(opening.slice(0, 1)).add(opening.slice(0, 2));
    }
    for (const key of keys) {
      const branch = this.spellings.get(key) ?? new Branch();
      this.spellings.set(key, branch);
      branch.add(spelling);
    }
  }

  /** The next place to look at, which is the text's length when there is none. */
  next(text: string, from: number): number {
    if (this.openings.size === 0) return text.length;
    this.pattern ??= new RegExp(
      [...this.openings].map((opening) => opening.replace(/\W/g, "\\$&")).join("|"),
      "g",
    );
    this.pattern.lastIndex = from;
    // At the end, a part of an opening is enough.
    return Math.min(this.pattern.exec(text)?.index ?? text.length, Math.max(from, text.length - LONGEST));
  }

  at(text: string, start: number): Iterable<Spelling> {
    return this.spellings.get(text.slice(start, start + 2))?.candidates(text, [start]) ?? [];
  }
}

function openingsOf({ places }: Spelling): string[] {
  const [first = [], second = []] = places;
  const head = places.slice(0, LONGEST);
  const choice = head.findIndex((forms) => forms.length > 1);
  const lead = head.slice(0, choice < 0 ? undefined : choice).join("");
  if (lead.length > 1) return [lead];
  return first.flatMap((form) => (form.length > 1 ? form : second.map((next) => form + next)));
}

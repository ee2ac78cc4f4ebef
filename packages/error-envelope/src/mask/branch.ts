import { step } from "./follow.js";
import type { Spelling } from "./spellings.js";

const FEW = 4;

/** Spellings that start alike, sorted by their next place, so that tokens with one prefix are not each tried. */
export class Branch {
  private readonly spellings: Spelling[] = [];
  private readonly branches = new Map<string[], Branch>();

  constructor(private readonly depth = 0) {}

  add(spelling: Spelling): void {
    const forms = spelling.places[this.depth];
    if (!forms || this.spellings.length < FEW) {
      this.spellings.push(spelling);
      return;
    }
    const branch = this.branches.get(forms) ?? new Branch(this.depth + 1);
    this.branches.set(forms, branch);
    branch.add(spelling);
  }

  /** Those that the text may go on as, from these positions. */
  *candidates(text: string, positions: number[]): Generator<Spelling> {
    yield* this.spellings;
    for (const [forms, branch] of this.branches) {
      const { next, isOpen } = step(forms, text, positions);
      if (isOpen) next.push(text.length);
      if (next.length > 0) yield* branch.candidates(text, next);
    }
  }
}

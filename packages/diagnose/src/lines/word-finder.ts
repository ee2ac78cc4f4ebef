export interface LineMarks {
  /** The offset at which each line ends. */
  ends: number[];
  /** The weight of each line's heaviest word. */
  weights: number[];
  /** The same for lines that differ only in their numbers and ids. */
  shapes: number[];
}

const [LF, ZERO, TO_CAPITAL] = [10, 48, 32];
// More columns than the words have different bytes.
const WIDTH = 128;
/** What each byte adds to a line's shape. Digits, hexadecimal letters and punctuation add nothing. */
const SHAPE_OF = Int32Array.from({ length: 256 }, (_, byte) =>
  /[g-z]/i.test(String.fromCharCode(byte)) ? Math.imul(byte ** 4, 0x9e3779b1) >> 8 : 0,
);

/**
 * Finds any of some hundred words in one pass over UTF-8 (Aho-Corasick), as a regular expression is far too slow
 * for a whole log. Case is ignored, and `0` stands for any digit, so a word holds no other.
 */
export class WordFinder {
  /** Each byte's column in `next`. It is 0 for those that no word holds. */
  private readonly columns = new Uint8Array(256);
  /** A row for each state, which is the start of some word: the state that each byte leads to. */
  private readonly next: Uint16Array;
  /** For each state, the weight of the heaviest word that has just ended. */
  private readonly weights: Uint8Array;

  /** The words of `tiers[n]` weigh n + 1. */
  constructor(tiers: string[][]) {
    const letters = Buffer.from(tiers.flat().join(""));
    const alphabet = [...new Set(letters)];
    for (const digit of Buffer.from("123456789")) this.columns[digit] = alphabet.indexOf(ZERO) + 1;
    for (const [index, byte] of alphabet.entries()) {
      this.columns[byte] = index + 1;
      if (/[a-z]/.test(String.fromCharCode(byte))) this.columns[byte - TO_CAPITAL] = index + 1;
    }
    this.next = new Uint16Array((letters.length + 1) * WIDTH);
    this.weights = new Uint8Array(letters.length + 1);
    this.addWords(tiers);
    this.addFallbacks();
  }

  /** The weight of the heaviest ASCII word in that part of `text`, or 0, and where the last such word ends. */
  heaviest(text: string, from = 0, to = text.length): { weight: number; end: number } {
    let found = { weight: 0, end: 0 };
    for (let at = from, state = 0; at < to; at++) {
      state = this.next[this.cell(state, Math.min(text.charCodeAt(at), 127))] ?? 0;
      const weight = this.weights[state] ?? 0;
      if (weight > 0 && weight >= found.weight) found = { weight, end: at + 1 };
    }
    return found;
  }

  /** Weighs every line. This is the one loop that a whole log goes through. */
  markLines(bytes: Uint8Array): LineMarks {
    const marks: LineMarks = { ends: [], weights: [], shapes: [] };
    for (let from = 0; from <= bytes.length; ) from = this.markLine(bytes, from, marks) + 1;
    return marks;
  }

  /** Returns the offset at which the line ends. */
  private markLine(bytes: Uint8Array, from: number, marks: LineMarks): number {
    const { next, columns, weights } = this;
    let weight = 0;
    let shape = 0;
    let at = from;
    for (let state = 0; at < bytes.length; at++) {
      const byte = bytes[at] ?? LF;
      if (byte === LF) break;
      state = next[state * WIDTH + (columns[byte] ?? 0)] ?? 0;
      weight = Math.max(weight, weights[state] ?? 0);
      shape = (shape + (SHAPE_OF[byte] ?? 0)) | 0;
    }
    marks.ends.push(at);
    marks.weights.push(weight);
    marks.shapes.push(shape);
    return at;
  }

  private cell(state: number, byte: number): number {
    return state * WIDTH + (this.columns[byte] ?? 0);
  }

  private addWords(tiers: string[][]): void {
    let states = 0;
    for (const [tier, words] of tiers.entries()) {
      for (const word of words) {
        let state = 0;
        for (const byte of Buffer.from(word)) state = this.next[this.cell(state, byte)] ||= ++states;
        this.weights[state] = tier + 1;
      }
    }
  }

  /** A byte that continues no word goes on from the state's fallback: its longest ending that starts a word. */
  private addFallbacks(): void {
    const { next, weights } = this;
    const queue = [{ state: 0, fallback: 0 }];
    for (const { state, fallback } of queue) {
      weights[state] = Math.max(weights[state] ?? 0, weights[fallback] ?? 0);
      for (let column = 0; column < WIDTH; column++) {
        const child = next[state * WIDTH + column];
        const inherited = state === 0 ? 0 : (next[fallback * WIDTH + column] ?? 0);
        if (child) queue.push({ state: child, fallback: inherited });
        else next[state * WIDTH + column] = inherited;
      }
    }
  }
}

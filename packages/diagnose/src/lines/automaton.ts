export interface LineMarks {
  /** The offset at which each line ends. */
  ends: Int32Array;
  weights: Uint8Array;
  /** The same for lines that differ only in their numbers and ids. */
  shapes: Int32Array;
}

const COLUMN = 255;
const LF = 10;

/**
 * Finds any of some hundred words in one pass over UTF-8, at one table look-up a byte (Aho-Corasick).
 * Case is ignored, and `0` stands for any digit.
 */
export class Automaton {
  /** Where the last of the heaviest words of the latest `scan` ended. */
  end = 0;
  /** For each byte: its column in `next`, and above that what it adds to a line's shape. */
  private readonly letters = new Int32Array(256);
  private readonly next: Int32Array;

  /** The words of `tiers[n]` weigh n + 1, which is 3 at most. */
  constructor(tiers: string[][]) {
    const alphabet = [...new Set(Buffer.from(tiers.flat().join("")))];
    alphabet.forEach((byte, index) => {
      const letter = String.fromCharCode(byte);
      const spellings =
        letter === "0" ? "0123456789" : letter + letter.replace(/[a-z]/, letter.toUpperCase());
      for (const spelling of spellings) this.letters[spelling.charCodeAt(0)] = index + 1;
    });
    // Digits, hexadecimal letters and punctuation add nothing.
    for (const byte of Buffer.from("ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ")) {
      this.letters[byte] = (this.letters[byte] ?? 0) | (Math.imul(byte ** 4, 0x9e3779b1) & ~COLUMN);
    }
    this.next = link(this.buildTrie(tiers), alphabet.length + 1);
  }

  /** The weight of the heaviest ASCII word in that part of `text`, or 0. */
  scan(text: string, from = 0, to = text.length): number {
    const { letters, next } = this;
    let heaviest = 0;
    for (let at = from, entry = 0; at < to; at++) {
      entry = next[(entry >>> 2) + ((letters[Math.min(text.charCodeAt(at), 127)] ?? 0) & COLUMN)] ?? 0;
      if ((entry & 3) !== 0 && (entry & 3) >= heaviest) {
        heaviest = entry & 3;
        this.end = at + 1;
      }
    }
    return heaviest;
  }

  /** Weighs every line. This is the one loop that a whole log goes through. */
  scanLines(bytes: Uint8Array): LineMarks {
    let marks = withRoom(1 + (bytes.length >> 5));
    let count = 0;
    for (let from = 0; from <= bytes.length; count++) {
      if (count === marks.ends.length) marks = withRoom(2 * count, marks);
      from = this.markLine(bytes, from, marks, count) + 1;
    }
    const { ends, weights, shapes } = marks;
    return {
      ends: ends.subarray(0, count),
      weights: weights.subarray(0, count),
      shapes: shapes.subarray(0, count),
    };
  }

  private markLine(bytes: Uint8Array, from: number, marks: LineMarks, line: number): number {
    const { letters, next } = this;
    const { length } = bytes;
    let found = 1;
    let shape = 0;
    let at = from;
    for (let entry = 0; at < length; at++) {
      const byte = bytes[at] ?? LF;
      if (byte === LF) break;
      const letter = letters[byte] ?? 0;
      entry = next[(entry >>> 2) + (letter & COLUMN)] ?? 0;
      found |= 1 << (entry & 3);
      shape = (shape + (letter >> 8)) | 0;
    }
    marks.ends[line] = at;
    marks.weights[line] = 31 - Math.clz32(found);
    marks.shapes[line] = shape >> 1;
    return at;
  }

  private buildTrie(tiers: string[][]): State[] {
    const root: State = { id: 0, weight: 0, children: new Map() };
    const states = [root];
    tiers.forEach((words, tier) => {
      for (const word of words) {
        let state = root;
        for (const byte of Buffer.from(word)) {
          const column = (this.letters[byte] ?? 0) & COLUMN;
          const child = state.children.get(column) ?? { id: states.length, weight: 0, children: new Map() };
          states[child.id] = child;
          state.children.set(column, child);
          state = child;
        }
        state.weight = tier + 1;
      }
    });
    return states;
  }
}

function withRoom(lines: number, earlier?: LineMarks): LineMarks {
  const marks = {
    ends: new Int32Array(lines),
    weights: new Uint8Array(lines),
    shapes: new Int32Array(lines),
  };
  if (earlier) for (const key of ["ends", "weights", "shapes"] as const) marks[key].set(earlier[key]);
  return marks;
}

interface State {
  id: number;
  weight: number;
  children: Map<number, State>;
}

/** Each entry is the next state's row, shifted left by two, and that state's weight. */
function link(states: State[], width: number): Int32Array {
  const table = new Int32Array(states.length * width);
  const queue = states.slice(0, 1).map((state) => ({ state, fallback: 0 }));
  for (const { state, fallback } of queue) {
    const row = state.id * width;
    table.copyWithin(row, fallback, fallback + width);
    for (const [column, child] of state.children) {
      const inherited = table[row + column] ?? 0;
      table[row + column] = ((child.id * width) << 2) | Math.max(child.weight, inherited & 3);
      queue.push({ state: child, fallback: inherited >>> 2 });
    }
  }
  return table;
}

import { cues } from "../lines/cues.js";
import type { Passage } from "../lines/log.js";
import type { LineMarks } from "../lines/word-finder.js";

export type Weigh = (bytes: Buffer, marks: LineMarks) => number;

interface Block extends Passage {
  index: number;
}

const BLOCK = 2 ** 16;
const TAIL_BLOCKS = 32;
const KEPT_BLOCKS = 8;
// Enough of the next block to finish a line that crosses into it.
const OVERLAP = 1024;

/**
 * Holds a log of any size in bounded memory: its last 2 MiB, and the earlier blocks that weigh most,
 * each with its neighbours. Blocks have a fixed size, so the result does not depend on how text arrives.
 */
export class Window {
  /** A ring of buffers that are used again, so that a long log leaves no garbage behind. */
  private readonly slots: Buffer[] = [];
  private size = 0;
  /** The first block of the tail, the line that it starts in, and the same line for the block before it. */
  private first = 0;
  private firstLine = 1;
  private previousLine = 1;
  private readonly kept: { weight: number; blocks: Block[] }[] = [];

  constructor(private readonly weigh: Weigh) {}

  add(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; ) {
      const index = Math.floor(this.size / BLOCK);
      if (index - this.first > TAIL_BLOCKS) this.evict();
      const part = bytes.subarray(at, at + BLOCK - (this.size % BLOCK));
      this.slot(index).set(part, this.size % BLOCK);
      this.size += part.length;
      at += part.length;
    }
  }

  /** What was kept, in order. */
  close(): Passage[] {
    const blocks = new Map(this.kept.flatMap((one) => one.blocks).map((block) => [block.index, block]));
    for (let index = this.first; index * BLOCK < this.size; index++) {
      const bytes = this.slot(index).subarray(0, Math.min(BLOCK, this.size - index * BLOCK));
      blocks.set(index, { bytes, index, firstLine: this.firstLine });
    }
    const runs: { parts: Buffer[]; firstLine: number }[] = [];
    for (const { bytes, index, firstLine } of [...blocks.values()].sort((a, b) => a.index - b.index)) {
      if (!blocks.has(index - 1)) runs.push({ parts: [], firstLine });
      runs.at(-1)?.parts.push(bytes);
    }
    return runs.map(({ parts, firstLine }) => ({ bytes: Buffer.concat(parts), firstLine }));
  }

  private slot(index: number): Buffer {
    const at = index % (TAIL_BLOCKS + 2);
    this.slots[at] ??= Buffer.allocUnsafe(BLOCK + OVERLAP);
    return this.slots[at];
  }

  private evict(): void {
    const bytes = this.slot(this.first);
    this.slot(this.first + 1).copy(bytes, BLOCK, 0, OVERLAP);
    const marks = cues().markLines(bytes);
    const nextLine = this.firstLine + marks.ends.findIndex((end) => end >= BLOCK);
    const weight = this.weigh(bytes, marks);
    if (weight > 0 && weight >= (this.kept[KEPT_BLOCKS - 1]?.weight ?? 0)) {
      const blocks = [this.previousLine, this.firstLine, nextLine]
        .map((firstLine, offset) => ({ firstLine, index: this.first - 1 + offset }))
        .filter(({ index }) => index >= 0)
        .map((block) => ({ ...block, bytes: Buffer.from(this.slot(block.index).subarray(0, BLOCK)) }));
      this.kept.unshift({ weight, blocks });
      // The sort is stable, so of equal blocks the later ones stay.
      this.kept.sort((a, b) => b.weight - a.weight).splice(KEPT_BLOCKS);
    }
    this.previousLine = this.firstLine;
    this.firstLine = nextLine;
    this.first++;
  }
}

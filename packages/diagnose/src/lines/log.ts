import { checkBudget } from "../budget.js";
import { cues } from "./cues.js";
import { type Line, readLine } from "./line.js";
import type { LineMarks } from "./word-finder.js";

/** Consecutive UTF-8 text of a log. */
export interface Passage {
  bytes: Buffer;
  /** The number of the line that it starts in. */
  firstLine: number;
  /** The number of each line, where some were joined or left out. */
  numbers?: number[];
}

/** The lines from `start` up to, but not including, `end`. */
export interface Span {
  start: number;
  end: number;
}

const NO_LINE: Line = { shown: "", text: "", body: "" };
const [LF, CR] = [10, 13];

/** The lines of a log that were kept, by index. Each is decoded and read only when it is first asked for. */
export class Log {
  readonly length: number;
  readonly marks: LineMarks;
  private readonly bytes: Buffer;
  private readonly starts: (Omit<Passage, "bytes"> & { index: number })[] = [];
  private readonly lines = new Map<number, Line>();

  constructor(passages: Passage[]) {
    const bytes = Buffer.concat(passages.flatMap((passage) => [passage.bytes, Buffer.of(LF)]));
    const hasOldMacLineEnds = bytes.at(-2) === CR && bytes.indexOf(LF) === bytes.length - 1;
    this.bytes = hasOldMacLineEnds ? Buffer.from(bytes.map((byte) => (byte === CR ? LF : byte))) : bytes;
    this.marks = cues().markLines(this.bytes);
    let offset = 0;
    for (const { bytes: own, ...place } of passages) {
      this.starts.push({ index: this.indexAt(offset), ...place });
      offset += own.length + 1;
    }
    this.length = this.marks.ends.findLastIndex((_, index) => this.raw(index).trim() !== "") + 1;
  }

  /** The lines from `from` to `to` as they came. */
  raw(from: number, to = from): string {
    return this.bytes.toString("utf8", this.offsetOf(from), this.marks.ends[to]);
  }

  /** An empty line outside the log. */
  at(index: number): Line {
    checkBudget();
    if (index < 0 || index >= this.length) return NO_LINE;
    const line = this.lines.get(index) ?? readLine(this.raw(index));
    this.lines.set(index, line);
    return line;
  }

  /** The line's number in the whole input, from 1. */
  numberOf(index: number): number {
    const start = this.starts.findLast((passage) => passage.index <= index);
    if (!start) return index + 1;
    return start.numbers?.[index - start.index] ?? start.firstLine + index - start.index;
  }

  /** The half line at which the text below `index` breaks off, as what followed was not kept. Else Infinity. */
  gapAfter(index: number): number {
    return (this.starts.find((passage) => passage.index > index)?.index ?? Infinity) - 1;
  }

  /** The half line at which the text above `index` resumes after such a gap. Else -1. */
  gapBefore(index: number): number {
    return this.starts.findLast((passage) => passage.index <= index && passage.firstLine > 1)?.index ?? -1;
  }

  /** The column of the line's first character that is not a space, or -1 for an empty line. */
  indentOf(index: number): number {
    return this.at(index).text.search(/\S/);
  }

  /** The nearest index at which `test` holds, from `from` to `to` in either direction. */
  find(from: number, to: number, test: (line: Line, index: number) => boolean): number | undefined {
    const way = to < from ? -1 : 1;
    for (let index = from; index !== to + way && index >= 0 && index < this.length; index += way) {
      if (test(this.at(index), index)) return index;
    }
    return undefined;
  }

  /** The last line that holds `text`, from `from` up to but not including `to`, or -1. Reads no line. */
  lastHolding(text: string, from: number, to: number): number {
    const start = this.offsetOf(from);
    const offset = this.bytes.subarray(start, this.offsetOf(to)).lastIndexOf(text);
    return offset < 0 ? -1 : this.indexAt(start + offset);
  }

  /** Of the last `length` bytes: the lines that hold any of the ASCII `words`, last first, and which. Reads no line. */
  linesHolding(words: RegExp, length: number): { index: number; found: string }[] {
    const lines: { index: number; found: string }[] = [];
    let index = this.indexAt(Math.max(0, this.bytes.length - length));
    const start = this.offsetOf(index);
    for (const { 0: word, index: offset } of this.bytes.toString("latin1", start).matchAll(words)) {
      while ((this.marks.ends[index] ?? Infinity) < start + offset) index++;
      const last = lines.at(-1);
      if (last?.index !== index) lines.push({ index, found: word });
      else if (!last.found.includes(word)) last.found += `\n${word}`;
    }
    return lines.reverse();
  }

  private offsetOf(index: number): number {
    return index <= 0 ? 0 : (this.marks.ends[index - 1] ?? this.bytes.length) + 1;
  }

  private indexAt(offset: number): number {
    let [low, high] = [0, this.marks.ends.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.marks.ends[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

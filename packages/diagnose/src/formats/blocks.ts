import type { Block } from "../finding/block.js";
import type { Log } from "../lines/log.js";
import type { InnerText } from "./format.js";
import { FORMATS } from "./formats.js";

const SEARCHED_BYTES = 2 ** 18;
// For each format, from the end of the log.
const MAX_TRIES = 100;
const MAX_LINES = 4000;

const MARKS = new RegExp(
  FORMATS.flatMap(({ marks }) => marks.map((mark) => mark.replace(/[^\w ]/g, "\\$&")))
    .sort((a, b) => b.length - a.length)
    .join("|"),
  "g",
);

/** The blocks of a log. No two overlap. */
export function blocksIn(log: Log, inner: InnerText): Block[] {
  const marked = log.linesHolding(MARKS, SEARCHED_BYTES);
  const kinds = [...new Set(marked.map(({ found }) => found))];
  const blocks: Block[] = [];
  const isTaken = (from: number, to: number): boolean =>
    blocks.some(({ start, end }) => start < to && from < end);
  for (const format of FORMATS) {
    let [tries, lines] = [0, 0];
    const own = new Set(kinds.filter((found) => format.marks.some((mark) => found.includes(mark))));
    for (const { index, found } of own.size > 0 ? marked : []) {
      if (!own.has(found) || isTaken(index, index + 1)) continue;
      const block = format.blockAt(log, index, inner);
      if (block && !isTaken(block.start, block.end)) blocks.push(block);
      if (block) lines += block.end - block.start;
      if (++tries === MAX_TRIES || lines > MAX_LINES) break;
    }
  }
  return blocks;
}

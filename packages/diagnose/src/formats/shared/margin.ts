import type { Log } from "../../lines/log.js";

/** The text of the line at an index, without what stands before every line of its block. */
export type TextAt = (index: number) => string;

const LONG_LINE = 2 ** 15;

/** Packer, Terragrunt and their like put the same words before each line of the tool that they run. */
export function withoutMargin(log: Log, margin: string): TextAt {
  const shape = shapeOf(margin.trimEnd());
  return (index) => {
    const text = wholeText(log, index);
    const hasMargin = shape ? shapeOf(text.slice(0, shape.length)) === shape : text.startsWith(margin);
    return hasMargin ? text.slice(margin.length) : text;
  };
}

/** A very long line is read without its middle, which a structure cannot do without. */
export function wholeText(log: Log, index: number): string {
  const { text } = log.at(index);
  if (text.length < LONG_LINE / 2) return text;
  const raw = log.raw(index);
  return raw.length > LONG_LINE ? raw.slice(Math.max(0, raw.indexOf(text.slice(0, 12)))) : text;
}

/** The indices from `start` up to, but not including, `end`. */
export function range(start: number, end: number): number[] {
  return Array.from({ length: Math.max(0, end - start) }, (_, offset) => start + offset);
}

/** The first index from `start` at which `belongs` fails, looking at no more than `reach` lines. */
export function endOfRun(
  log: Log,
  start: number,
  reach: number,
  belongs: (index: number) => boolean,
): number {
  const limit = Math.min(log.length, start + reach);
  let end = start;
  while (end < limit && belongs(end)) end++;
  return end;
}

function shapeOf(text: string): string {
  return text.replace(/\d/g, "0");
}

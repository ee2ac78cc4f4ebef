import type { Line } from "../lines/line.js";
import type { Log, Span } from "../lines/log.js";
import type { Candidate } from "./candidates.js";

// The lines of a trace that are not indented.
const GO_FRAME = String.raw`goroutine \d+ |created by |[\w./*()[\]-]+(?:\(\)$|\((?:0x|\{|\.\.\.))`;
const RUST_LIST = String.raw`Caused by:$|Stack backtrace:$|\d{4,}: `;
const AT_MARGIN = new RegExp(`^(?:${GO_FRAME}|${RUST_LIST})`);
// A panic's message and the heading of its frames.
const PREAMBLE_LINES = 5;
const COUNTED_LINES = 40;

/** How many lines the run printed after a candidate. A long trace counts as a short one, as it is one event. */
export function distanceToEnd(log: Log, { index, kind, block }: Candidate, span: Span): number {
  if (block) return Math.max(0, span.end - block.end);
  const distance = span.end - 1 - index;
  const mayHeadTrace = (kind === "exception" || kind === "statement") && !isInTrace(log.at(index));
  if (!mayHeadTrace || distance <= COUNTED_LINES) return distance;
  const last = Math.min(span.end - 1, log.gapAfter(index));
  const preamble = kind === "exception" ? PREAMBLE_LINES : 0;
  let length = 0;
  while (index + length < last && (length < preamble || isInTrace(log.at(index + length + 1)))) length++;
  return distance - Math.max(0, length - COUNTED_LINES);
}

function isInTrace({ text }: Line): boolean {
  return /^(?:\s|$)/.test(text) || AT_MARGIN.test(text);
}

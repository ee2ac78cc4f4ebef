import { chain, type Finding, stackOf, typed } from "../finding/finding.js";
import type { Line } from "../lines/line.js";
import type { Log } from "../lines/log.js";
import { withoutEmptyRoot } from "./empty-root.js";

const HEADER = /(?:Exception Group )?Traceback \(most recent call last\):$/;
const LINK = /^(?:The above exception was the direct cause|During handling of the above exception)/;
const EXCEPTION = /^[A-Za-z_][\w.<>]*(?::|$)/;
const NAMED_AS_ERROR = /^[\w.]*(?:Error|Exception)(?::|$)/;
const MESSAGE_LINES = 12;
const MAX_GROUP_DEPTH = 10;

/** A line of a traceback, with what stood before the traceback's own margin removed. */
interface Row {
  text: string;
  index: number;
}

/** Rows are made when they are asked for, as it is not known beforehand where a traceback ends. */
type Rows = (at: number) => Row | undefined;

interface Read {
  finding: Finding;
  end: number;
}

/** The Python traceback that the line is part of, with those that it is chained to. */
export function readPython(log: Log, index: number): Finding | undefined {
  const own = startOfLevel(log, index);
  if (own === undefined) return undefined;
  const start = firstLevel(log, own);
  const margin = /^ */.exec(log.at(start).text)?.[0].length ?? 0;
  const isGroup = log.at(start).body.startsWith("+ ");
  const end = Math.min(log.length, log.gapAfter(index));
  const rows: Rows = (at) => {
    const { text } = log.at(at);
    const hasMargin = !isGroup && !/\S/.test(text.slice(0, margin));
    return at < end ? { text: hasMargin ? text.slice(margin) : text, index: at } : undefined;
  };
  const read = readChain(rows, start, own, 0);
  const startsUnseen =
    linkAbove(log, start) !== undefined || (!isHeader(log.at(start)) && followsFrame(log, start));
  return read.end > index ? chain(withoutEmptyRoot(read.levels), startsUnseen) : undefined;
}

/** Where the traceback above the line, with those chained to it, begins. */
export function startOfChain(log: Log, index: number): number | undefined {
  const own = startOfLevel(log, index);
  return own === undefined ? undefined : firstLevel(log, own);
}

function startOfLevel(log: Log, index: number): number | undefined {
  if (linkAbove(log, index) !== undefined) return index;
  const before = (line: number): number => log.lastHolding("Traceback (most", log.gapBefore(index), line);
  let at = before(index + 1);
  while (at >= 0 && !isHeader(log.at(at))) at = before(at);
  return at < 0 ? undefined : at;
}

function firstLevel(log: Log, own: number): number {
  let first = own;
  for (let above = levelAbove(log, own); above !== undefined; above = levelAbove(log, above)) first = above;
  return first;
}

/** Where the exception begins that the one at `start` is linked to. One that was never raised has no header. */
function levelAbove(log: Log, start: number): number | undefined {
  const link = linkAbove(log, start);
  // libpq's messages end in a line break of their own.
  const last = link === undefined ? link : log.find(link - 1, link - 3, ({ body }) => body !== "");
  const gap = log.gapBefore(start);
  if (last === undefined || last <= gap) return undefined;
  const { body } = log.at(last);
  if (NAMED_AS_ERROR.test(body) && !followsFrame(log, last)) return last;
  const edge = log.find(last, gap + 1, (line) => isHeader(line) || LINK.test(line.body));
  if (edge === undefined) return EXCEPTION.test(body) ? last : undefined;
  return isHeader(log.at(edge)) ? edge : log.find(edge + 1, last + 1, (line) => line.body !== "");
}

function linkAbove(log: Log, index: number): number | undefined {
  return log.find(index - 1, index - 2, ({ body }) => LINK.test(body));
}

function isHeader({ body }: Line): boolean {
  return HEADER.test(body) && !body.startsWith("|");
}

function followsFrame(log: Log, index: number): boolean {
  return log.indentOf(index - 1) > log.indentOf(index);
}

/** Python prints the cause first, so the levels come out reversed. The chain is known to go on until `through`. */
function readChain(
  rows: Rows,
  start: number,
  through: number,
  depth: number,
): { levels: Finding[]; end: number } {
  const levels: Finding[] = [];
  let end = start;
  for (let at = start; rows(at); at = rows(end)?.text === "" ? end + 1 : end) {
    const read = /^ *\+ Exception Group/.test(rows(at)?.text ?? "")
      ? readGroup(rows, at, depth)
      : readException(rows, at, depth);
    if (!read) break;
    levels.push(read.finding);
    end = read.end;
    const limit = Math.max(end + MESSAGE_LINES, through) - 1;
    const link = skip(rows, end, (text, row) => row < limit && !LINK.test(text) && !HEADER.test(text));
    if (!LINK.test(rows(link)?.text ?? "")) break;
    end = link + 1;
  }
  return { levels: levels.reverse(), end };
}

function readException(rows: Rows, start: number, depth: number): Read | undefined {
  const first = HEADER.test(rows(start)?.text ?? "") ? start + 1 : start;
  const at = skip(rows, first, (text) => /^(?:\s|$)/.test(text));
  const row = rows(at);
  if (!row || !EXCEPTION.test(row.text)) return undefined;
  const frames = slice(rows, first, at).flatMap(({ text }) => (/^\s+File "/.test(text) ? text.trim() : []));
  const finding = { ...typed(row.text, row.index), stack: stackOf(frames.reverse()) };
  if (!/^\+-\+-+ 1 -/.test(rows(at + 1)?.text ?? "")) return { finding, end: at + 1 };
  const { members, end } = readMembers(rows, at + 1, depth);
  return { finding: { ...finding, errors: members, isPartial: members.length === 0 }, end };
}

/** The outermost group is drawn in a box, whose left edge is removed here. */
function readGroup(rows: Rows, start: number, depth: number): Read | undefined {
  const edge = rows(start)?.text.indexOf("+") ?? 0;
  const end = skip(rows, start + 1, (text) => /^ *[|+]/.test(text));
  const inside = slice(rows, start, end).map((row) => unbox(row, edge));
  const read = readException((at) => inside[at], 0, depth);
  return read && { finding: read.finding, end };
}

function readMembers(rows: Rows, start: number, depth: number): { members: Finding[]; end: number } {
  const boxes: Row[][] = [];
  let end = start;
  for (let row = rows(end); row; row = rows(++end)) {
    if (/^(?:\+-| {2})\+-+ (?:\d+|\.\.\.) -/.test(row.text)) boxes.push([]);
    else if (/^ {2,}[|+]/.test(row.text)) boxes.at(-1)?.push(unbox(row, 2));
    else break;
  }
  const read = (box: Row[]): Finding[] => readChain((at) => box[at], 0, box.length, depth + 1).levels;
  return { members: depth < MAX_GROUP_DEPTH ? boxes.flatMap((box) => chain(read(box)) ?? []) : [], end };
}

function unbox({ text, index }: Row, edge: number): Row {
  return { text: text.slice(edge).replace(/^[|+](?: |$)/, ""), index };
}

/** The first row from `start` on for which `test` does not hold. */
function skip(rows: Rows, start: number, test: (text: string, at: number) => boolean): number {
  let at = start;
  for (let row = rows(at); row && test(row.text, at); row = rows(at)) at++;
  return at;
}

function slice(rows: Rows, start: number, end: number): Row[] {
  return Array.from({ length: end - start }, (_, offset) => rows(start + offset) ?? []).flat();
}

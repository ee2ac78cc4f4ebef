import { chain, type Finding, stackOf, typed } from "../answer/finding.js";
import type { Log } from "../lines/log.js";

const HEADER = /(?:Exception Group )?Traceback \(most recent call last\):$/;
const LINK = /^(?:The above exception was the direct cause|During handling of the above exception)/;
const EXCEPTION = /^[A-Za-z_][\w.<>]*(?::|$)/;
const REACH = 4000;
const MAX_MEMBERS = 20;

/** A line of a traceback, with what stood before the traceback's own margin removed. */
interface Row {
  text: string;
  index: number;
}

/** The Python traceback that the line is part of, with those that it is chained to. */
export function readPython(log: Log, index: number): Finding | undefined {
  const start = firstHeader(log, index);
  if (start === undefined) return undefined;
  const margin = /^ */.exec(log.at(start).text)?.[0].length ?? 0;
  const isGroup = log.at(start).body.startsWith("+ ");
  const rows: Row[] = [];
  for (let at = start; at < Math.min(log.length, index + REACH / 4); at++) {
    const { text } = log.at(at);
    rows.push({ text: isGroup || /\S/.test(text.slice(0, margin)) ? text : text.slice(margin), index: at });
  }
  const { finding, end } = readChain(rows, 0);
  return (rows[end - 1]?.index ?? 0) >= index ? finding : undefined;
}

/** Where the traceback above the line, with those chained to it, begins. */
export function firstHeader(log: Log, index: number): number | undefined {
  let first: number | undefined;
  const before = (line: number): number => log.lastHolding("Traceback (most", index - REACH, line);
  for (let at = before(index + 1); at >= 0; at = before(at)) {
    const { body } = log.at(at);
    if (!HEADER.test(body) || body.startsWith("|")) continue;
    first = at;
    if (log.find(at - 1, at - 2, (line) => LINK.test(line.body)) === undefined) break;
  }
  return first;
}

/** Python prints the cause first, so each exception becomes the cause of the next. */
function readChain(rows: Row[], depth: number): { finding?: Finding; end: number } {
  const levels: Finding[] = [];
  let end = 0;
  for (let at = 0; at < rows.length; ) {
    const read = /^ *\+ Exception Group/.test(rows[at]?.text ?? "")
      ? readGroup(rows, at, depth)
      : readException(rows, at, depth);
    if (!read) break;
    levels.unshift(read.finding);
    end = read.end;
    const link = rows.slice(end, end + 12).findIndex(({ text }) => LINK.test(text) || HEADER.test(text));
    if (!LINK.test(rows[end + link]?.text ?? "") || link < 0) break;
    end += link + 1;
    at = rows[end]?.text === "" ? end + 1 : end;
  }
  return { finding: chain(levels), end };
}

function readException(
  rows: Row[],
  start: number,
  depth: number,
): { finding: Finding; end: number } | undefined {
  const frames: string[] = [];
  let at = HEADER.test(rows[start]?.text ?? "") ? start + 1 : start;
  for (; /^\s|^$/.test(rows[at]?.text ?? "end"); at++) {
    if (/^\s+File "/.test(rows[at]?.text ?? "")) frames.unshift(rows[at]?.text.trim() ?? "");
  }
  const row = rows[at];
  if (!row || !EXCEPTION.test(row.text)) return undefined;
  const finding = { ...typed(row.text, row.index), stack: stackOf(frames) };
  if (!/^\+-\+-+ 1 -/.test(rows[at + 1]?.text ?? "")) return { finding, end: at + 1 };
  const { members, end } = readMembers(rows, at + 1, depth);
  return { finding: { ...finding, errors: members }, end };
}

/** The outermost group is drawn in a box, whose left edge is removed here. */
function readGroup(rows: Row[], start: number, depth: number): { finding: Finding; end: number } | undefined {
  const edge = rows[start]?.text.indexOf("+") ?? 0;
  const stop = rows.findIndex(({ text }, at) => at > start && !/^ *[|+]/.test(text));
  const inside = rows.slice(start, stop < 0 ? undefined : stop).map((row) => unbox(row, edge));
  const read = readException(inside, 0, depth);
  return read && { finding: read.finding, end: start + inside.length };
}

function readMembers(rows: Row[], start: number, depth: number): { members: Finding[]; end: number } {
  const boxes: Row[][] = [];
  let end = start;
  for (const row of rows.slice(start)) {
    if (/^(?:\+-| {2})\+-+ (?:\d+|\.\.\.) -/.test(row.text)) boxes.push([]);
    else if (/^ {2,}[|+]/.test(row.text)) boxes.at(-1)?.push(unbox(row, 2));
    else break;
    end++;
  }
  const readable = depth < 10 ? boxes.slice(0, MAX_MEMBERS) : [];
  return { members: readable.flatMap((box) => readChain(box, depth + 1).finding ?? []), end };
}

function unbox({ text, index }: Row, edge: number): Row {
  return { text: text.slice(edge).replace(/^[|+](?: |$)/, ""), index };
}

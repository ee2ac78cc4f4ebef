import { chain, type Finding, stackOf, typed } from "../finding/finding.js";
import type { Log } from "../lines/log.js";
import { withoutEmptyRoot } from "./empty-root.js";
import { afterMessage, MESSAGE_REACH } from "./message.js";

const FIRST_FRAME = /^at [\w$./<>@ -]+\(.*\)|^\.\.\. \d+ (?:more|common frames omitted)/;
const FRAME = /^(?:at|\.\.\.) /;
const LINK = /^(Caused by|Suppressed): (.+)/;
const ENDS_MESSAGE = new RegExp(`${FIRST_FRAME.source}|${LINK.source}`);
const IN_PACKAGE = String.raw`(?:^|\s)((?:[a-z]\w*\.)+[A-Z][\w$]*(?::.*)?)$`;
const IN_NO_PACKAGE = String.raw`^(?:Caused by:|Exception in thread "[^"]*") ([A-Z][\w$]*(?::.*)?)$`;
const THROWABLE = new RegExp(`${IN_PACKAGE}|${IN_NO_PACKAGE}`);
const REFERENCE = /^\[CIRCULAR REFERENCE: ?(.+?)\]?$/;
const SHOWN_MESSAGE_LINES = 4;

/** The JVM stack trace that the line is part of, with its `Caused by` and `Suppressed` sections. */
export function readJava(log: Log, index: number): Finding | undefined {
  const start = topOf(log, index);
  const [, inPackage, top = inPackage] = THROWABLE.exec(log.at(start).body) ?? [];
  if (!top) return undefined;
  let { finding: current, end } = readSection(log, start, top);
  if (end === start + 1 && ![start, end].some((at) => LINK.test(log.at(at).body))) return undefined;

  const levels = [current];
  // By their headers: the JVM prints an exception once, and refers to it when it meets it again.
  const onPath = new Set([top]);
  const aside = new Map<string, Finding>();
  const margin = log.indentOf(start);
  const gap = log.gapAfter(start);
  while (end < gap) {
    const [, link, text] = LINK.exec(log.at(end).body) ?? [];
    if (!text) break;
    const reference = REFERENCE.exec(text)?.[1];
    const header = reference ?? text;
    const next = readSection(log, end, header);
    const owner = levels.at(-1) ?? current;
    // What a suppressed exception was caused by is indented with it.
    if (link === "Suppressed" || (current !== owner && log.indentOf(end) > margin)) {
      owner.suppressed ??= [];
      if (link === "Suppressed") owner.suppressed.push(next.finding);
      else current.cause = next.finding;
      if (!reference) aside.set(header, next.finding);
    } else if (!reference) {
      levels.push(next.finding);
      onPath.add(header);
    } else if (!onPath.has(header)) levels.push({ ...(aside.get(header) ?? next.finding) });
    ({ finding: current, end } = next);
  }
  return chain(withoutEmptyRoot(levels.map((level, at) => withoutRepeat(level, levels[at + 1]))), end >= gap);
}

/** One exception: its header, the rest of its message, and its frames. */
function readSection(log: Log, start: number, header: string): { finding: Finding; end: number } {
  const finding = typed(header, start);
  let end = afterMessage(log, start, ENDS_MESSAGE, THROWABLE);
  for (let at = start + 1; at < end && at <= start + SHOWN_MESSAGE_LINES; at++)
    finding.message += ` ${log.at(at).body}`;
  const frames: string[] = [];
  const hasFrames = FIRST_FRAME.test(log.at(end).body);
  for (; hasFrames && FRAME.test(log.at(end).body); end++) {
    if (log.at(end).body.startsWith("at ")) frames.push(log.at(end).body);
  }
  return { finding: { ...finding, stack: stackOf(frames) }, end };
}

function topOf(log: Log, index: number): number {
  const gap = log.gapBefore(index);
  let top = index;
  while (LINK.test(log.at(top).body)) {
    const above = log.find(top - 1, -1, ({ body }) => !FRAME.test(body)) ?? -1;
    const header = log.find(above, above - MESSAGE_REACH, ({ body }) => THROWABLE.test(body));
    if (header === undefined || header <= gap || readSection(log, header, "").end !== top) break;
    top = header;
  }
  return top;
}

/** `new RuntimeException(cause)` takes its cause's text as its message. */
function withoutRepeat(level: Finding, cause?: Finding): Finding {
  const at = cause?.name ? level.message.indexOf(cause.name) : -1;
  if (at < 0) return level;
  return { ...level, message: level.message.slice(0, at).replace(/(?:; nested exception is|:) $/, "") };
}

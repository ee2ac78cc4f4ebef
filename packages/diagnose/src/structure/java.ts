import { chain, type Finding, stackOf, typed } from "../answer/finding.js";
import type { Log } from "../lines/log.js";

const FRAME = /^at [\w$./<>@ -]+\(.*\)|^\.\.\. \d+ (?:more|common frames omitted)/;
const THROWABLE = /(?:^|\s)((?:[a-z]\w*\.)+[A-Z][\w$]*(?::.*)?)$/;
const LINK = /^(Caused by|Suppressed): (.+)/;
const REACH = 3000;
// A message may run over several lines before its frames start.
const MESSAGE_LINES = 4;

/** The JVM stack trace that the line is part of, with its `Caused by` and `Suppressed` sections. */
export function readJava(log: Log, index: number): Finding | undefined {
  const start = topOf(log, index);
  const top = THROWABLE.exec(log.at(start).body.slice(0, 2000))?.[1];
  if (!top || (!continuesAt(log, start + 1) && !LINK.test(log.at(start).body))) return undefined;

  const levels: Finding[] = [];
  const margin = log.indentOf(start);
  let frames: string[] = [];
  let current = typed(top, start);
  levels.push(current);
  for (let at = start + 1; at < start + REACH && continuesAt(log, at, frames.length > 0); at++) {
    const { body } = log.at(at);
    const [, link, text = ""] = LINK.exec(body) ?? [];
    if (!link) {
      if (body.startsWith("at ")) frames.push(body);
      else if (frames.length === 0 && !FRAME.test(body)) current.message += ` ${body}`;
      continue;
    }
    const next = typed(text, at);
    const owner = levels.at(-1) ?? current;
    // What a suppressed exception was caused by is indented with it.
    if (link === "Suppressed") owner.suppressed = [...(owner.suppressed ?? []), next].slice(0, 10);
    else if (current !== owner && log.indentOf(at) > margin) current.cause = next;
    else levels.push(next);
    current.stack = stackOf(frames);
    [current, frames] = [next, []];
  }
  current.stack = stackOf(frames);
  return chain(levels.map((level, at) => withoutRepeat(level, levels[at + 1])));
}

function topOf(log: Log, index: number): number {
  let top = index;
  while (LINK.test(log.at(top).body)) {
    const above = log.find(top - 1, Math.max(index - REACH, -1), ({ body }) => !FRAME.test(body));
    if (above === undefined) break;
    const header = log.find(above, above - MESSAGE_LINES, ({ body }) => THROWABLE.test(body.slice(0, 2000)));
    if (header === undefined) break;
    top = header;
  }
  return top;
}

function continuesAt(log: Log, index: number, inFrames = false): boolean {
  if (LINK.test(log.at(index).body)) return true;
  const stop = log.find(
    index,
    inFrames ? index : index + MESSAGE_LINES,
    ({ body }) => FRAME.test(body) || THROWABLE.test(body.slice(0, 2000)),
  );
  return stop !== undefined && FRAME.test(log.at(stop).body);
}

/** `new RuntimeException(cause)` takes its cause's text as its message. */
function withoutRepeat(level: Finding, cause?: Finding): Finding {
  const at = cause?.name ? level.message.indexOf(cause.name) : -1;
  if (at < 0) return level;
  return { ...level, message: level.message.slice(0, at).replace(/(?:; nested exception is|:) $/, "") };
}

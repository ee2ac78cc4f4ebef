import { chain, type Finding, stackOf } from "../finding/finding.js";
import type { Log } from "../lines/log.js";

const RAISED = /^(\S{1,500}:\d+:in [`'][^']{1,200}'): (.*) \(([A-Z][\w:]*)\)$/;
const FRAME = /^from (\S+:\d+(?::in .*)?)$|^\.\.\. \d+ levels/;
// How a socket that does not block says "not yet", which the real error then has as its cause.
const NOT_A_FAILURE = /Wait(?:Read|Writ)able$/;
// The rest of a message, or the source that is quoted under it.
const MESSAGE_LINES = 8;
const MAX_LINES = 2000;

/** An uncaught Ruby exception. Each of its causes follows it, with frames of its own. */
export function readRuby(log: Log, index: number): Finding | undefined {
  if (!isRaised(log, index)) return undefined;
  let first = index;
  for (let above = levelAbove(log, first); above !== undefined; above = levelAbove(log, first)) {
    if (index - above > MAX_LINES) break;
    first = above;
  }
  const levels: Finding[] = [];
  for (let at = first; isRaised(log, at) && at <= index + MAX_LINES; ) {
    const [, place = "", message = "", name = ""] = RAISED.exec(log.at(at).body) ?? [];
    const next = log.find(
      at + 1,
      at + MESSAGE_LINES,
      ({ body }, row) => FRAME.test(body) || isRaised(log, row),
    );
    const start = next ?? at + 1;
    const end = log.find(start, start + MAX_LINES, ({ body }) => !FRAME.test(body)) ?? start;
    const frames = Array.from(
      { length: end - start },
      (_, row) => FRAME.exec(log.at(start + row).body)?.[1] ?? [],
    );
    if (levels.length === 0 || !NOT_A_FAILURE.test(name))
      levels.push({ name, message, index: at, stack: stackOf([place, ...frames.flat()]) });
    if (end === start && at >= index) break;
    at = end;
  }
  return chain(levels);
}

function isRaised(log: Log, index: number): boolean {
  return RAISED.test(log.at(index).body);
}

/** The exception whose frames end just above this one. */
function levelAbove(log: Log, index: number): number | undefined {
  const top = log.find(index - 1, index - MAX_LINES, ({ body }) => !FRAME.test(body));
  if (top === undefined || top === index - 1) return undefined;
  return log.find(top, top - MESSAGE_LINES + 1, (_, row) => isRaised(log, row));
}

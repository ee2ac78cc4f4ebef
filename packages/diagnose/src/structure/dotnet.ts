import { chain, type Finding, MAX_LEVELS, typed } from "../answer/finding.js";
import type { Log } from "../lines/log.js";

const THROWN = /^(?:Unhandled [Ee]xception[.:] |---> )?([A-Z]\w*(?:\.\w+)+Exception)(?: \(\w+\))?: (.*)/;
const INNER = /^---> /;

/** A .NET exception, whose inner exceptions follow it on lines that start with an arrow. */
export function readDotnet(log: Log, index: number): Finding | undefined {
  const top = log.find(index, index - MAX_LEVELS, ({ body }) => !INNER.test(body));
  if (top === undefined || !INNER.test(log.at(top + 1).body)) return undefined;
  const levels: Finding[] = [];
  for (let at = top; at === top || (INNER.test(log.at(at).body) && at < top + MAX_LEVELS); at++) {
    const [, name, message] = THROWN.exec(log.at(at).body) ?? [];
    if (!name) break;
    levels.push(typed(`${name}: ${message}`, at));
  }
  return chain(levels);
}

import { chain, type Finding, typed } from "../finding/finding.js";
import type { Log } from "../lines/log.js";

const THROWN = /^(?:Unhandled [Ee]xception[.:] |---> )?([A-Z]\w*(?:\.\w+)+)(?: \(\w+\))?: (.*)/;
const INNER = /^---> /;

/** A .NET exception, whose inner exceptions follow it on lines that start with an arrow. */
export function readDotnet(log: Log, index: number): Finding | undefined {
  const above = log.find(index, -1, ({ body }) => !INNER.test(body)) ?? -1;
  if (!INNER.test(log.at(above + 1).body)) return undefined;
  // The outermost exception may be out of sight.
  const top = above === index || THROWN.test(log.at(above).body) ? above : above + 1;
  const levels: Finding[] = [];
  let at = top;
  for (; at === top || INNER.test(log.at(at).body); at++) {
    const [, name, message] = THROWN.exec(log.at(at).body) ?? [];
    if (!name) break;
    levels.push(typed(`${name}: ${message}`, at));
  }
  return chain(levels, at >= log.gapAfter(index) || INNER.test(log.at(at).body));
}

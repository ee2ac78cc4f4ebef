import { chain, type Finding, stackOf, typed } from "../finding/finding.js";
import type { Log } from "../lines/log.js";
import { withoutEmptyRoot } from "./empty-root.js";

const THROWN = /^(?:Unhandled [Ee]xception[.:] |---> )?([A-Z]\w*(?:\.\w+)+)(?: \(\w+\))?: (.*)/;
const INNER = /^---> /;
const FRAME = /^at \S|^--- End of stack trace/;
const END_OF_INNER = /^--- End of inner exception/;
const MAX_LINES = 2000;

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
  const stacks = stacksAt(log, at);
  return chain(
    withoutEmptyRoot(levels.map((level, depth) => ({ ...level, stack: stacks[levels.length - 1 - depth] }))),
    at >= log.gapAfter(index) || INNER.test(log.at(at).body),
  );
}

/** The frames follow all the messages, and the innermost exception's come first. */
function stacksAt(log: Log, start: number): (string | undefined)[] {
  const sections: string[][] = [[]];
  for (let at = start; at < start + MAX_LINES; at++) {
    const { body } = log.at(at);
    if (END_OF_INNER.test(body)) sections.push([]);
    else if (!FRAME.test(body)) break;
    else if (body.startsWith("at ")) sections.at(-1)?.push(body);
  }
  return sections.map(stackOf);
}

import { chain, type Finding, stackOf } from "../finding/finding.js";
import type { Log } from "../lines/log.js";

const THROWN = /^(?:(?:PHP )?Fatal error: +Uncaught|Next) ([\w\\]{1,200}): (.*)/;
const PLACE = / in (\S{1,500}):\d+$/;
const FRAME = /^#\d+ (?:\S+\(\d+\)|\[internal function\]): ([^(]{1,200})\(/;
const MESSAGE_LINES = 8;
const MAX_FRAMES = 500;
const MAX_LEVELS = 24;

/** An uncaught PHP exception. The cause is printed first, and each that wraps it after `Next`. */
export function readPhp(log: Log, index: number): Finding | undefined {
  const levels: Finding[] = [];
  for (let at = index; levels.length < MAX_LEVELS; ) {
    const [, name, words = ""] = THROWN.exec(log.at(at).body) ?? [];
    const header = name && log.find(at + 1, at + MESSAGE_LINES, ({ body }) => body === "Stack trace:");
    if (!header) break;
    const end = log.find(header + 1, header + MAX_FRAMES, ({ body }) => !body.startsWith("#")) ?? header + 1;
    // A frame gives the function that was called, and the place of the call. So the first lacks its own file.
    const called = FRAME.exec(log.at(header + 1).body)?.[1] ?? "{main}";
    const thrownAt = PLACE.exec(log.at(header - 1).body)?.[0].slice(" in ".length);
    const stack = stackOf(thrownAt ? [`at ${called} (${thrownAt})`] : []);
    levels.unshift({ name, message: words.replace(PLACE, ""), index: at, stack });
    at = end + 1;
  }
  return chain(levels);
}

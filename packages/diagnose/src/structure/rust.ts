import { chain, type Finding } from "../answer/finding.js";
import type { Log } from "../lines/log.js";

// Before Rust 1.73 the message was quoted on the same line.
const PANIC = /^thread '(.*?)' (?:\(\d+\) )?panicked at (?:'(.*?)(?:', (\S+:\d+))?|(\S+:\d+):)$/;
const CAUSED_BY = "Caused by:";
const REACH = 60;

export function readRustPanic(log: Log, index: number): Finding | undefined {
  const start = log.find(index, index - 1, ({ body }) => PANIC.test(body));
  if (start === undefined) return undefined;
  const [, thread = "", quoted, oldLocation, location = oldLocation] = PANIC.exec(log.at(start).body) ?? [];
  if (quoted !== undefined && start < index) return undefined;
  const at = quoted === undefined ? start + 1 : start;
  const sides = [1, 2]
    .map((offset) => log.at(at + offset).body)
    .filter((body) => /^(?:left|right): /.test(body));
  const message = [quoted ?? log.at(at).body, ...sides].join(" ");
  const details = { thread, ...(location && { location }) };
  return { name: "Panic", message: message || log.at(start).body, index: message ? at : start, details };
}

/** The `Caused by:` lists of anyhow and Cargo: one numbered list, or one heading for each cause. */
export function readCausedBy(log: Log, index: number): Finding | undefined {
  const isListed = (at: number): boolean => /^\s|^$/.test(log.at(at).text) || log.at(at).body === CAUSED_BY;
  const top = log.find(index, index - REACH, (_, at) => !isListed(at));
  if (top === undefined || log.find(top + 1, top + 2, ({ body }) => body === CAUSED_BY) === undefined)
    return undefined;
  const levels: Finding[] = [{ message: log.at(top).body.replace(/^error: /i, ""), index: top }];
  for (let at = top + 1; at < Math.min(log.length, top + REACH) && isListed(at); at++) {
    const { body } = log.at(at);
    const startsCause = /^\d+: /.test(body) || log.at(at - 1).body === CAUSED_BY;
    if (body && startsCause) levels.push({ message: body.replace(/^\d+: /, ""), index: at });
  }
  return levels.length > 1 ? chain(levels) : undefined;
}

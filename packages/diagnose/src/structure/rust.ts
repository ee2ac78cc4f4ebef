import { chain, type Finding, named } from "../finding/finding.js";
import type { Log } from "../lines/log.js";

// Before Rust 1.73 the message was quoted on the same line.
const PANIC = /^thread '(.*?)' (?:\(\d+\) )?panicked at (?:'(.*?)(?:', (\S+:\d+))?|(\S+:\d+):)$/;
const CAUSED_BY = "Caused by:";
const NUMBER = /^\d+: /;
// Indented, unless its number fills the margin.
const LISTED = /^(?:\s|$|\d{5,}: |Caused by:$)/;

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
  return { ...named("Panic"), message: message || log.at(start).body, index: message ? at : start, details };
}

/** The `Caused by:` lists of anyhow and Cargo: one numbered list, or one heading for each cause. */
export function readCausedBy(log: Log, index: number): Finding | undefined {
  const gap = log.gapBefore(index);
  const top = log.find(index, -1, ({ text }, at) => at === gap || !LISTED.test(text)) ?? -1;
  const hasHeading = log.find(top + 1, top + 2, ({ body }) => body === CAUSED_BY) !== undefined;
  const startsUnseen = top === gap && [0, 1].every((line) => NUMBER.test(log.at(top + 1 + line).body));
  if (!hasHeading && !startsUnseen) return undefined;
  const levels: Finding[] =
    top > gap ? [{ message: log.at(top).body.replace(/^error: /i, ""), index: top }] : [];
  let at = top + 1;
  for (; at < log.length && LISTED.test(log.at(at).text); at++) {
    const { body } = log.at(at);
    const startsCause = NUMBER.test(body) || log.at(at - 1).body === CAUSED_BY;
    if (body && startsCause) levels.push({ message: body.replace(NUMBER, ""), index: at });
  }
  return levels.length > 1 ? chain(levels, at >= log.gapAfter(index)) : undefined;
}

import { failures } from "../failures/table.js";
import { chain, type Finding, named, stackOf } from "../finding/finding.js";
import type { Log } from "../lines/log.js";

const PANIC = /^(panic|fatal error): (.+?)(?: \[recovered(?:, repanicked)?\])?$/;
const SOURCE = /^(\S+\.(?:go|s):\d+)(?: \+0x.*)?$/;

/** A Go panic. One that was raised while recovering from another has that one as its cause. */
export function readGoPanic(log: Log, index: number): Finding | undefined {
  if (!PANIC.test(log.at(index).body)) return undefined;
  const first = (log.find(index, -1, ({ body }) => !PANIC.test(body)) ?? -1) + 1;
  const levels: Finding[] = [];
  let at = first;
  for (; ; at++) {
    const [, kind, message] = PANIC.exec(log.at(at).body) ?? [];
    if (!message) break;
    if (message !== levels.at(-1)?.message)
      levels.push({ ...named(kind === "panic" ? "Panic" : "FatalError"), message, index: at, mayWrap: true });
  }
  // Go indents every panic but the first.
  const startsUnseen = first <= log.gapBefore(index) + 1 && log.indentOf(first) > 0;
  const top = chain(levels.reverse(), startsUnseen && levels.length > 1);
  const stack = framesAfter(log, at);
  return top && (stack || failures.is(top, "Panic")) ? { ...top, stack } : undefined;
}

function framesAfter(log: Log, index: number): string | undefined {
  const header = log.find(index, index + 6, ({ body }) => /^goroutine \d+ |^runtime stack:/.test(body));
  if (header === undefined) return undefined;
  const frames: string[] = [];
  for (let at = header + 1; at < header + 100; at += 2) {
    const source = SOURCE.exec(log.at(at + 1).body)?.[1];
    if (!source) break;
    frames.push(`at ${log.at(at).body.replace(/\([^()]*\)$/, "")} (${source})`);
  }
  return stackOf(frames);
}

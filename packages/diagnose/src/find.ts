import type { CompiledRule } from "./catalogue/rule.js";
import type { Finding, ReadText } from "./finding/finding.js";
import { prune } from "./finding/prune.js";
import { Log } from "./lines/log.js";
import { isNative, readDocument, readNativeLine } from "./native/read.js";
import { rank } from "./rank/rank.js";
import { readAround } from "./structure/read.js";
import { readLogRecord } from "./structure/record.js";

// How often a format may hold another, such as a traceback in a `Cause` in a log record.
const MAX_NESTING = 4;
const FOLLOWING_LINES = 20;

/** The failure that a log tells of, if it tells of one. */
export function find(log: Log, rules: CompiledRule[], nesting = 0): Finding | undefined {
  const finding = read(log, rules, (text) => {
    if (nesting >= MAX_NESTING) return { message: text, mayWrap: true, isPartial: text.includes("{") };
    const inner = find(new Log([{ bytes: Buffer.from(text), firstLine: 1 }]), rules, nesting + 1);
    return inner ? withoutLines(inner) : { message: text, mayWrap: true };
  });
  return finding && prune(finding);
}

function read(log: Log, rules: CompiledRule[], readText: ReadText): Finding | undefined {
  const document = readDocument(documentOf(log), readText);
  if (document) return document;
  const best = rank(log, rules);
  if (!best) return undefined;
  const { index } = best;
  const line = log.at(index);
  const native =
    isNative(line) && readNativeLine(line, log.raw(index + 1, index + FOLLOWING_LINES), readText);
  if (native) return { ...native, index };
  return line.record ? { ...readLogRecord(line.record, readText), index } : readAround(log, best, rules);
}

/** The whole text, if it starts as a document would. */
function documentOf(log: Log): string {
  const first = log.find(0, 100, ({ shown }) => shown !== "") ?? 0;
  return /^\s*(?:[{"(]|error: \()/.test(log.raw(first)) ? log.raw(0, log.length).trim() : "";
}

/** The lines of some text inside a field are not lines of the log. */
function withoutLines(finding: Finding): Finding {
  const { cause, errors, suppressed } = finding;
  return {
    ...finding,
    index: undefined,
    cause: cause && withoutLines(cause),
    errors: errors?.map(withoutLines),
    suppressed: suppressed?.map(withoutLines),
  };
}

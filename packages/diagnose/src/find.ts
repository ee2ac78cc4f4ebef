import { toEnvelope } from "@failform/error-envelope";
import { envelopeOf } from "./answer/envelope.js";
import type { CompiledRule } from "./catalogue/rule.js";
import type { Finding, ReadText } from "./finding/finding.js";
import { prune } from "./finding/prune.js";
import { blocksIn } from "./formats/blocks.js";
import type { InnerText } from "./formats/format.js";
import { withEmbeddedJson } from "./formats/json/embedded.js";
import { pathOf } from "./levels.js";
import { Log } from "./lines/log.js";
import { isNative, readDocument, readNativeLine } from "./native/read.js";
import type { Candidate } from "./rank/candidates.js";
import { isWeak } from "./rank/confidence.js";
import { contenderOf } from "./rank/contender.js";
import { rank } from "./rank/rank.js";
import { readAround } from "./structure/read.js";
import { readLogRecord } from "./structure/record.js";

// How often a format may hold another, such as a traceback in a `Cause` in a log record.
const MAX_NESTING = 4;
const FOLLOWING_LINES = 20;
const COMPARED_LENGTH = 40;

/** The failure that a log tells of, if it tells of one. */
export function find(log: Log, rules: CompiledRule[], nesting = 0): Finding | undefined {
  const finding = read(log, rules, innerText(rules, nesting + 1));
  return finding && withEmbeddedJson(prune(finding), rules);
}

function innerText(rules: CompiledRule[], nesting: number): InnerText {
  const logOf = (text: string): Log => new Log([{ bytes: Buffer.from(text), firstLine: 1 }]);
  return {
    read(text) {
      if (nesting > MAX_NESTING) return { message: text, mayWrap: true, isPartial: text.includes("{") };
      const finding = find(logOf(text), rules, nesting);
      return finding ? withoutLines(finding) : { message: text, mayWrap: true };
    },
    explain(text) {
      const log = logOf(text);
      const finding = nesting > MAX_NESTING ? undefined : find(log, rules, nesting);
      return finding && toEnvelope(envelopeOf(finding, log, rules));
    },
  };
}

function read(log: Log, rules: CompiledRule[], inner: InnerText): Finding | undefined {
  const readText = inner.read;
  const document = readDocument(documentOf(log), readText);
  if (document) return document;
  const ranking = rank(log, rules, blocksIn(log, inner));
  if (!ranking) return undefined;
  const readAt = (candidate: Candidate): Finding => prune(readCandidate(log, candidate, rules, readText));
  const finding = readAt(ranking.best);
  if (finding.envelope) return finding;
  const rivals = ranking.others.filter((other) => !covers(finding, other, log));
  const contender = contenderOf(log, ranking.best, rivals);
  if (!contender && !isWeak(log, ranking.best, rivals, ranking.span)) return finding;
  const next = contender ?? rivals[0];
  return { ...finding, guess: { nextBest: next && readAt(next) } };
}

function readCandidate(log: Log, candidate: Candidate, rules: CompiledRule[], readText: ReadText): Finding {
  const { index, block } = candidate;
  if (block?.failure) return { index, ...block.failure.read() };
  const line = log.at(index);
  const native =
    isNative(line) && readNativeLine(line, log.raw(index + 1, index + FOLLOWING_LINES), readText);
  if (native) return { ...native, index };
  return line.record ? { ...readLogRecord(line.record, readText), index } : readAround(log, candidate, rules);
}

/** Whether a line is a part of what was read, or only says it again. */
function covers(finding: Finding, { index }: Candidate, log: Log): boolean {
  const levels = pathOf(finding);
  const indexes = levels.flatMap((level) => level.index ?? []);
  if (index >= Math.min(...indexes) && index <= Math.max(...indexes)) return true;
  const endOf = (text: string): string => text.slice(-COMPARED_LENGTH).replace(/\W+$/, "");
  const { body } = log.at(index);
  return levels.some(({ message }) => message.includes(endOf(body)) || body.includes(endOf(message)));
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
    guess: undefined,
    cause: cause && withoutLines(cause),
    errors: errors?.map(withoutLines),
    suppressed: suppressed?.map(withoutLines),
  };
}

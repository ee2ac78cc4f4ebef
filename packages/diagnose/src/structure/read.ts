import type { CompiledRule } from "../catalogue/rule.js";
import { type Finding, named, typed } from "../finding/finding.js";
import { prune } from "../finding/prune.js";
import { focus } from "../lines/line.js";
import type { Log } from "../lines/log.js";
import { type Candidate, rateInPlace } from "../rank/candidates.js";
import { rateLine } from "../rank/rate.js";
import { HARMLESS } from "../rank/signals/noise.js";
import { readDotnet } from "./dotnet.js";
import { readGoPanic } from "./go.js";
import { readJava } from "./java.js";
import { readNode } from "./node.js";
import { readPhp } from "./php.js";
import { readPull } from "./pull.js";
import { readPython, startOfChain } from "./python.js";
import { readRuby } from "./ruby.js";
import { readCausedBy, readRustPanic } from "./rust.js";
import { sentenceAt, startOfSentence } from "./sentence.js";

const READERS = [
  readPython,
  readJava,
  readDotnet,
  readRuby,
  readPhp,
  readGoPanic,
  readRustPanic,
  // Before Node.js, whose frames look like those of a Rust backtrace.
  readCausedBy,
  readNode,
  readPull,
];
const THROWN = /^(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception): \S/;
const MAX_PARENTS = 3;
const CHILD_REACH = 6;
const DETAIL_REACH = 40;
const DETAIL_WEIGHT = 5;
const NEXT_TEST = /^(?:[✓✔√]|ok\b|PASS|SKIP|--- PASS|=== RUN|\[ *(?:OK|RUN|\+) *\]|TEST \d+\/|={4,}\w)/;

/** The failure that the chosen line is part of: a traceback, a failed test, or the line alone. */
export function readAround(
  log: Log,
  { index, kind }: Pick<Candidate, "index" | "kind">,
  rules: CompiledRule[],
  parents = 0,
): Finding {
  if (kind === "test") return readTest(log, index, rules);
  for (const reader of READERS) {
    const finding = reader(log, index);
    if (finding)
      return parents < MAX_PARENTS ? withChildsWords(prune(finding), log, rules, parents) : finding;
  }
  const start = startOfSentence(log, index);
  const message = sentenceAt(log, start);
  if (THROWN.test(message)) return { ...typed(message, start), mayWrap: message.startsWith("Error: ") };
  return { message, index: start, mayWrap: kind === "statement" && message === log.at(index).body };
}

/** A traceback that only passes on a child's exit code is caused by what the child said just before it. */
function withChildsWords(finding: Finding, log: Log, rules: CompiledRule[], parents: number): Finding {
  if (finding.cause) return { ...finding, cause: withChildsWords(finding.cause, log, rules, parents) };
  const start = finding.name?.endsWith("CalledProcessError") && startOfChain(log, finding.index ?? 0);
  if (!start) return finding;
  const index = log.find(start - 1, start - CHILD_REACH, (line) => {
    const body = focus(line.body);
    return body !== "" && !HARMLESS.test(body) && rateLine(line, rules)?.kind !== "announcement";
  });
  const kind = index === undefined ? undefined : rateInPlace(log, index, rules)?.kind;
  if (index === undefined || !kind || kind === "doubt") return finding;
  return { ...finding, cause: readAround(log, { index, kind }, rules, parents + 1) };
}

/** A failed test is caused by the first thing under its heading that says what went wrong. */
function readTest(log: Log, index: number, rules: CompiledRule[]): Finding {
  const heading = { ...named("TestFailed"), message: sentenceAt(log, index), index };
  for (let at = index + 1; at <= index + DETAIL_REACH; at++) {
    if (NEXT_TEST.test(log.at(at).body)) break;
    const rating = rateInPlace(log, at, rules);
    if (rating?.kind === "announcement" || (rating?.kind === "test" && at > index + 4)) break;
    if (!rating || rating.kind === "test" || rating.weight < DETAIL_WEIGHT) continue;
    if (rating.kind === "statement" && at > index + 8 && log.at(at).severity !== "error") continue;
    const message = log.at(index).body.replace(/^[_-]{3,} | (?:stdout )?[_-]{3,}$/g, "");
    return { ...heading, message, cause: readAround(log, { index: at, kind: rating.kind }, rules) };
  }
  return heading;
}

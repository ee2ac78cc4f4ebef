import { focus, type Line } from "../lines/line.js";
import type { Log, Span } from "../lines/log.js";
import type { Candidate } from "./candidates.js";
import { ADVICE, HARMLESS, PROGRESS, SUCCESS, WARNINGS_FAIL } from "./signals/noise.js";

const REACH = 8;
const DOUBT_REACH = 20;
const WEIGHT = { passedOver: 2.5, unmarked: 3.2, doubted: 3.7, fatalWarning: 7 };
const BONUS = 1;

/** What a program said before its failure was announced is often the reason, however it is put. */
export function lastWords(log: Log, span: Span, candidates: Candidate[]): Candidate[] {
  const byIndex = new Map(candidates.map((candidate) => [candidate.index, candidate]));
  return candidates.flatMap(({ kind, index, isVague }) => {
    if (kind !== "announcement" && !isVague) return [];
    const doubt = doubtNear(index, isVague ? 4 : 0, span, byIndex);
    const line = kind === "announcement" ? lineBefore(log, index, span, byIndex) : undefined;
    const denial = kind === "announcement" && !line ? denialBefore(log, index, span, byIndex) : undefined;
    return [doubt, line, denial, fatalWarning(log, index, span)].filter(
      (candidate) => candidate !== undefined,
    );
  });
}

/** The weightiest warning or objection, and of equal ones the last. */
function doubtNear(
  closing: number,
  after: number,
  span: Span,
  byIndex: Map<number, Candidate>,
): Candidate | undefined {
  let best: Candidate | undefined;
  for (let index = closing + after; index >= Math.max(span.start, closing - DOUBT_REACH); index--) {
    const own = byIndex.get(index);
    if (own?.kind === "doubt" && own.weight > (best?.weight ?? 1.5)) best = own;
  }
  return best && { ...best, repeats: 1, kind: "statement", weight: WEIGHT.doubted + best.weight / 100 };
}

function lineBefore(
  log: Log,
  announced: number,
  span: Span,
  byIndex: Map<number, Candidate>,
): Candidate | undefined {
  const index = log.find(announced - 1, announced - REACH, isSpoken);
  if (index === undefined || index < span.start) return undefined;
  const own = byIndex.get(index);
  if (own?.kind === "announcement" || own?.isVague) return undefined;
  if (own && own.kind !== "doubt")
    return own.signal || own.known ? { ...own, weight: own.weight + BONUS } : undefined;
  const { body, severity } = log.at(index);
  const text = focus(body);
  if (own ? own.weight < 1.5 : severity || PROGRESS.test(text) || SUCCESS.test(text)) return undefined;
  return {
    index,
    repeats: 1,
    kind: "statement",
    weight: own && !severity ? WEIGHT.doubted + 0.1 : WEIGHT.unmarked,
  };
}

/** Where warnings are errors, the first of those around the line that says so. */
function fatalWarning(log: Log, announced: number, span: Span): Candidate | undefined {
  if (!WARNINGS_FAIL.test(focus(log.at(announced).body))) return undefined;
  const from = Math.max(span.start, announced - DOUBT_REACH);
  const index = log.find(from, Math.min(announced + 2, span.end - 1), ({ body }, at) => {
    return at !== announced && /^(?:warning: |\S+:\d+: )/i.test(body);
  });
  return index === undefined
    ? undefined
    : { index, repeats: 1, kind: "statement", weight: WEIGHT.fatalWarning };
}

/** Where it went on to other work, a line with so much as a "no" or a "not" says more than an exit status. */
function denialBefore(
  log: Log,
  announced: number,
  span: Span,
  byIndex: Map<number, Candidate>,
): Candidate | undefined {
  const index = log.find(announced, Math.max(span.start, announced - REACH), (line, at) => {
    const isPlain = !byIndex.has(at) && !line.severity && !PROGRESS.test(focus(line.body));
    return log.marks.weights[at] !== 0 && isPlain && isSpoken(line);
  });
  return index === undefined
    ? undefined
    : { index, repeats: 1, kind: "statement", weight: WEIGHT.passedOver };
}

function isSpoken({ body }: Line): boolean {
  const text = focus(body);
  return /\w/.test(text) && !HARMLESS.test(text) && !ADVICE.test(text);
}

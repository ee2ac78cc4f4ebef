import type { CompiledRule } from "../catalogue/rule.js";
import type { Block } from "../finding/block.js";
import type { Log, Span } from "../lines/log.js";
import { type Candidate, candidatesIn, withBlocks } from "./candidates.js";
import { showsFailure } from "./confidence.js";
import { firstCause } from "./first-cause.js";
import { lastWords } from "./last-words.js";
import { CERTAIN_WEIGHT, rateLine } from "./rate.js";
import { type Scored, scoreAll } from "./score.js";
import { failedSteps, fencedIn } from "./steps.js";

export interface Ranking {
  best: Scored;
  /** The other lines that may say why, likeliest first. */
  others: Scored[];
  /** The step that they are of, or the whole log. */
  span: Span;
}

const LATER_STEP_PENALTY = 1.5;
const STATED_WEIGHT = 6.5;
// How far apart the lines of a series may be, and how far back it is followed.
const SERIES = { gap: 40, reach: 400 };
const CASCADE = { gap: 1, reach: 10 };

/** The line that best says why the run failed, if any does. */
export function rank(log: Log, rules: CompiledRule[], blocks: Block[]): Ranking | undefined {
  const inSteps = failedSteps(log).flatMap((step) => rankIn(log, step, rules, blocks) ?? []);
  const inStep = highest(inSteps, ({ best }, order) => best.score - order * LATER_STEP_PENALTY);
  if (inStep && inStep.best.kind !== "announcement") return inStep;
  const fenced = fencedIn(log);
  const inFences = fenced && rankIn(log, fenced, rules, blocks);
  if (inFences && inFences.best.weight >= STATED_WEIGHT) return inFences;
  // A step may fail only to pass on what an earlier one found.
  const anywhere = rankIn(log, { start: 0, end: log.length }, rules, blocks);
  return !inStep || (anywhere && anywhere.best.weight >= CERTAIN_WEIGHT) ? anywhere : inStep;
}

function rankIn(log: Log, span: Span, rules: CompiledRule[], blocks: Block[]): Ranking | undefined {
  const lines = candidatesIn(log, span, rules);
  const candidates = withBlocks([...lines, ...lastWords(log, span, lines)], blocks, span);
  const all = scoreAll(log, candidates, span).sort((a, b) => b.score - a.score);
  const [top] = all;
  if (!top || !showsFailure(log, all, span)) return undefined;
  const first = top.kind === "test" ? firstFailedTest(top, all) : firstCause(log, top, all);
  const best = { ...first, score: top.score, index: firstOfSeries(log, first, span, rules) };
  return { best, others: all.filter(({ index }) => index !== best.index), span };
}

/** Failed tests may stand far apart. */
function firstFailedTest(best: Scored, all: Scored[]): Scored {
  const series = best.signal
    ? all.filter(({ signal, kind }) => signal === best.signal && kind === "test")
    : [];
  return highest(series, ({ index }) => -index) ?? best;
}

function highest<T>(items: T[], score: (item: T, order: number) => number): T | undefined {
  const scores = items.map(score);
  return items[scores.indexOf(Math.max(...scores))];
}

/** Later errors of a compiler or a test run tend to follow from the first. */
function firstOfSeries(log: Log, chosen: Candidate, span: Span, rules: CompiledRule[]): number {
  const { index, kind, signal } = chosen;
  if (!signal || kind === "exception" || kind === "doubt") return index;
  const { gap, reach } = kind === "statement" ? CASCADE : SERIES;
  const own = rateLine(log.at(index), rules)?.weight ?? 0;
  let first = index;
  for (let at = index - 1; at >= Math.max(span.start, first - gap, index - reach); at--) {
    if (log.marks.weights[at] === 0) continue;
    const line = log.at(at);
    if (!signal.pattern.test(line.body.slice(0, 1000))) continue;
    const rating = rateLine(line, rules);
    if (rating?.signal === signal && rating.weight >= own - (kind === "statement" ? 0 : 1)) first = at;
  }
  return first;
}

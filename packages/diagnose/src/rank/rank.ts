import type { CompiledRule } from "../catalogue/rule.js";
import type { Block } from "../finding/block.js";
import type { Log } from "../lines/log.js";
import { type Candidate, candidatesIn, withBlocks } from "./candidates.js";
import { distanceToEnd } from "./distance.js";
import { CERTAIN_WEIGHT, rateLine } from "./rate.js";
import { failedSteps, type Span } from "./steps.js";

const LATER_STEP_PENALTY = 1.5;
// How far apart the lines of a series may be, and how far back it is followed.
const SERIES = { gap: 40, reach: 400 };
const CASCADE = { gap: 1, reach: 10 };

/** The line that best says why the run failed, if any does. */
export function rank(log: Log, rules: CompiledRule[], blocks: Block[]): Candidate | undefined {
  const inSteps = failedSteps(log).flatMap((step) => bestIn(log, step, rules, blocks) ?? []);
  const best = highest(inSteps, ({ score }, order) => score - order * LATER_STEP_PENALTY);
  if (best && best.kind !== "announcement") return best;
  // A step may fail only to pass on what an earlier one found.
  const anywhere = bestIn(log, { start: 0, end: log.length }, rules, blocks);
  return !best || (anywhere && anywhere.weight >= CERTAIN_WEIGHT) ? anywhere : best;
}

function bestIn(
  log: Log,
  span: Span,
  rules: CompiledRule[],
  blocks: Block[],
): (Candidate & { score: number }) | undefined {
  const candidates = withBlocks(candidatesIn(log, span, rules), blocks, span);
  const best = highest(candidates, (candidate) => scoreOf(log, candidate, span));
  if (!best || candidates.every(({ kind }) => kind === "doubt")) return undefined;
  // Failed tests may stand far apart.
  const first =
    best.kind === "test" && best.signal
      ? candidates.findLast(({ signal, index }) => signal === best.signal && index <= best.index)
      : best;
  return { ...best, index: firstOfSeries(log, first ?? best, span, rules), score: scoreOf(log, best, span) };
}

/** A run ends soon after what stops it, and what it logs again and again did not stop it. */
function scoreOf(log: Log, candidate: Candidate, span: Span): number {
  const { kind, weight, repeats } = candidate;
  const doublings = Math.log2(1 + distanceToEnd(log, candidate, span) / 15);
  // Test runners carry on after a failure, and they and compilers repeat themselves.
  const distance = Math.min(5, doublings * (kind === "test" ? 0.25 : 0.7));
  const routine = kind === "test" || kind === "diagnostic" ? 0 : Math.min(4, 0.6 * Math.log2(repeats));
  // However far away a stated cause is, it says more than an announcement.
  return (kind === "announcement" ? -10 : weight) - distance - routine;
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
    if (rating?.signal === signal && rating.weight >= own) first = at;
  }
  return first;
}

import type { CompiledRule } from "../catalogue/rule.js";
import type { Block } from "../finding/block.js";
import { focus } from "../lines/line.js";
import type { Log, Span } from "../lines/log.js";
import { CERTAIN_WEIGHT, heavier, type Rating, rateLine, USERS_WEIGHT, VAGUE } from "./rate.js";
import { type Listed, shortlist } from "./shortlist.js";
import { GOES_ON, HARMLESS, RETRIED, SUCCESS, SURVIVED } from "./signals/noise.js";
import { PAIRS } from "./signals/pairs.js";
import { givesReason } from "./signals/reason.js";
import { TEST_RUN } from "./signals/tests.js";

export type Candidate = Listed & Rating & { block?: Block };

const TEST_RUN_REACH = 40;
const FRAME = /^\s+(?:at [\w$.<> [\]/-]+\(.*\)|at \S+:\d+|from \S+:\d+:in )/;

/** The lines of a span that may say why it failed, each weighed with the lines around it. */
export function candidatesIn(log: Log, span: Span, rules: CompiledRule[]): Candidate[] {
  const candidates: Candidate[] = [];
  for (const { index, repeats } of shortlist(log, span, rules)) {
    const rating = heavier(rateInPlace(log, index, rules), byNeighbours(log, index));
    if (rating) candidates.push({ index, repeats, ...(ifSurvived(log, index, span, rating) ?? rating) });
    const marked = markedBy(log, index, rules);
    if (marked) candidates.push(marked);
  }
  return candidates;
}

/** Each block stands for all its lines, but for those that one of the user's rules matches. */
export function withBlocks(lines: Candidate[], blocks: Block[], span: Span): Candidate[] {
  const outside = lines.filter(
    ({ index, weight }) =>
      weight >= USERS_WEIGHT || !blocks.some(({ start, end }) => start <= index && index < end),
  );
  const failed = blocks.flatMap((block): Candidate[] => {
    const { index = -1, weight = 0 } = block.failure ?? {};
    return index >= span.start && index < span.end
      ? [{ index, weight, repeats: 1, kind: weight > 1 ? "block" : "announcement", block }]
      : [];
  });
  return [...outside, ...failed];
}

/** A line's own rating, where the lines around it settle what a mark is. */
export function rateInPlace(log: Log, index: number, rules: CompiledRule[]): Rating | undefined {
  const rating = rateLine(log.at(index), rules);
  // A message of several lines has its level on each, and says what is wrong in words.
  const hasOnlyLevel =
    rating?.kind === "statement" && !rating.signal && rating.weight < CERTAIN_WEIGHT && !rating.known;
  if (hasOnlyLevel && goesOnFromAbove(log, index)) return { ...rating, weight: Math.min(rating.weight, 3.9) };
  if (rating?.kind !== "mark") return rating;
  const around = log.raw(
    Math.max(0, index - TEST_RUN_REACH),
    Math.min(index + TEST_RUN_REACH, log.length - 1),
  );
  if (TEST_RUN.test(around)) return { ...rating, kind: "test", isVague: false };
  const hasReason = givesReason(log.at(index));
  return rating.isVague
    ? VAGUE
    : { ...rating, kind: "statement", weight: rating.known ? 8 : hasReason ? 6.5 : 4.6 };
}

function goesOnFromAbove(log: Log, index: number): boolean {
  const [above, own] = [log.at(index - 1), log.at(index)];
  return own.severity === "error" && above.severity === "error" && !own.record && own.shown === own.text;
}

function markedBy(log: Log, marker: number, rules: CompiledRule[]): Candidate | undefined {
  const pair = PAIRS.find((one) => one.marker.test(log.at(marker).body));
  const index = pair && log.find(marker + 1, marker + pair.reach, ({ body }) => pair.line.test(body));
  if (!pair || index === undefined) return undefined;
  const isAnnouncement = pair.kind === "statement" && rateLine(log.at(index), rules)?.kind === "announcement";
  return isAnnouncement ? undefined : { index, repeats: 1, kind: pair.kind, weight: pair.weight };
}

function byNeighbours(log: Log, index: number): Rating | undefined {
  const { text, body } = log.at(index);
  // rustc words its lints and syntax errors like any other error, and then points at the source.
  if (body.startsWith("error: ") && log.at(index + 1).body.startsWith("--> "))
    return { kind: "diagnostic", weight: 10 };
  const { severity } = log.at(index);
  const isHead =
    !severity && /^\S/.test(text) && !HARMLESS.test(focus(body)) && log.marks.weights[index] !== 0;
  // Whatever stands at the head of frames was thrown.
  if (isHead && FRAME.test(log.at(index + 1).text.slice(0, 500))) return { kind: "exception", weight: 7 };
  // A Python exception may have any name. It is the first line after the frames that is not indented.
  if (!/^[\w.]+(?::|$)/.test(text) || !/^\s/.test(log.at(index - 1).text)) return undefined;
  const frame = log.find(index - 1, index - 4, (line) => line.body.startsWith('File "'));
  return frame === undefined ? undefined : { kind: "exception", weight: 8 };
}

/** The lower rating of an error that was retried or ignored. */
function ifSurvived(log: Log, index: number, span: Span, rating: Rating): Rating | undefined {
  const { kind, weight } = rating;
  const maySurvive =
    kind === "diagnostic" ? weight < CERTAIN_WEIGHT : kind === "statement" || kind === "exception";
  if (!maySurvive || weight > 10) return undefined;
  const next = log.at(index + 1).body;
  const isSaid = SURVIVED.test(focus(log.at(index).body));
  if (!isSaid && !GOES_ON.test(next)) return undefined;
  const last = Math.min(index + 20, span.end - 1);
  const wentOn = index < last && log.find(index + 1, last, ({ body }) => isSuccess(body)) !== undefined;
  if (wentOn) return { kind: "doubt", weight: Math.min(weight / 4, 1.4) };
  // Where it was tried again to the end, it says more than the line that gives up.
  const isRetried = RETRIED.test(`${focus(log.at(index).body)} ${focus(next)}`);
  return { ...rating, isRetried, weight: isRetried ? Math.max(weight * 0.65, 3.6) : weight / 2.5 };
}

function isSuccess(body: string): boolean {
  return body.length < 300 && SUCCESS.test(body) && !/fail|error|\bnot\b|exit|\bno\b/i.test(body);
}

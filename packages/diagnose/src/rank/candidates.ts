import type { CompiledRule } from "../catalogue/rule.js";
import type { Block } from "../finding/block.js";
import { focus, type Line } from "../lines/line.js";
import type { Log } from "../lines/log.js";
import { heavier, type Rating, rateLine, USERS_WEIGHT } from "./rate.js";
import { type Listed, shortlist } from "./shortlist.js";
import { GOES_ON, HARMLESS, PROGRESS, SUCCESS, SURVIVED } from "./signals/noise.js";
import { PAIRS } from "./signals/pairs.js";
import type { Span } from "./steps.js";

export type Candidate = Listed & Rating & { block?: Block };

const LAST_WORDS_WEIGHT = 3.5;
const LAST_WORDS_REACH = 8;
const LAST_WORDS_BONUS = 1;

/** The lines of a span that may say why it failed, each weighed with the lines around it. */
export function candidatesIn(log: Log, span: Span, rules: CompiledRule[]): Candidate[] {
  const candidates: Candidate[] = [];
  for (const { index, repeats } of shortlist(log, span, rules)) {
    const rating = heavier(rateLine(log.at(index), rules), byNeighbours(log, index));
    if (rating) candidates.push({ index, repeats, ...(ifSurvived(log, index, span, rating) ?? rating) });
    const marked = markedBy(log, index, rules);
    if (marked) candidates.push(marked);
  }
  const lastWords = candidates
    .filter(({ kind }) => kind === "announcement")
    .flatMap(({ index }) => lineBefore(log, index, span, candidates) ?? []);
  return [...candidates, ...lastWords];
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
      ? [{ index, weight, repeats: 1, kind: "block", block }]
      : [];
  });
  return [...outside, ...failed];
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
  // A Python exception may have any name. It is the first line after the frames that is not indented.
  if (!/^[\w.]+(?::|$)/.test(text) || !/^\s/.test(log.at(index - 1).text)) return undefined;
  const frame = log.find(index - 1, index - 4, (line) => line.body.startsWith('File "'));
  return frame === undefined ? undefined : { kind: "exception", weight: 8 };
}

/** The lower rating of an error that was retried or ignored. */
function ifSurvived(log: Log, index: number, span: Span, { kind, weight }: Rating): Rating | undefined {
  if ((kind !== "statement" && kind !== "exception") || weight > 10) return undefined;
  // pip's last attempt, after which it only says that it found no such package.
  if (log.at(index).body.includes("Retrying (Retry(total=0")) return { kind, weight: 11 };
  const next = log.at(index + 1).body;
  const isSaid = SURVIVED.test(focus(log.at(index).body));
  if (!isSaid && !GOES_ON.test(next)) return undefined;
  const last = Math.min(index + 20, span.end - 1);
  const wentOn = index < last && log.find(index + 1, last, ({ body }) => isSuccess(body)) !== undefined;
  return wentOn ? { kind: "doubt", weight: weight / 4 } : { kind, weight: weight / 2.5 };
}

function isSuccess(body: string): boolean {
  return body.length < 300 && SUCCESS.test(body) && !/fail|error|\bnot\b|exit/i.test(body);
}

/** A program's last words before its failure is announced are often the reason, however they are put. */
function lineBefore(log: Log, announced: number, span: Span, candidates: Candidate[]): Candidate | undefined {
  const isSpoken = ({ body }: Line): boolean => /\w/.test(body) && !HARMLESS.test(focus(body));
  const index = log.find(announced - 1, announced - LAST_WORDS_REACH, isSpoken);
  if (index === undefined || index < span.start) return undefined;
  const own = candidates.find((candidate) => candidate.index === index);
  if (own?.kind === "announcement") return undefined;
  if (own && own.kind !== "doubt") return { ...own, weight: own.weight + LAST_WORDS_BONUS };
  const { body, severity } = log.at(index);
  const text = focus(body);
  if (!own && (severity || PROGRESS.test(text) || SUCCESS.test(text))) return undefined;
  return { index, repeats: 1, kind: "statement", weight: LAST_WORDS_WEIGHT };
}

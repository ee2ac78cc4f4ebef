import { type CompiledRule, tryRule } from "../catalogue/rule.js";
import { FOCUS_LENGTH, focus, readLine } from "../lines/line.js";
import type { Log, Span } from "../lines/log.js";

export interface Listed {
  index: number;
  /** How many lines of the span have its shape. Far from the end, only the last of them is listed. */
  repeats: number;
}

/** A line that one of the user's rules may match goes before any other. */
export const USERS_CUE = 4;
const LAST_LINES = 40;
// How many lines are rated, by the weight of their cue; the last entry is for users' rules.
const ROOM = [0, 60, 120, 120, 50];

/** The lines of a span that are worth rating, last first: its last lines, and those with a cue. */
export function shortlist(log: Log, { start, end }: Span, rules: CompiledRule[]): Listed[] {
  const room = [...ROOM];
  const listed: Listed[] = [];
  const byShape = new Map<number, Listed>();
  for (let index = end - 1; index >= start; index--) {
    const isLast = index >= end - LAST_LINES;
    const cue =
      rules.length > 0 && mayMatch(log.raw(index), rules) ? USERS_CUE : (log.marks.weights[index] ?? 0);
    if (!isLast && (cue === 0 || (cue === 1 && room[1] === 0))) continue;
    const shape = log.marks.shapes[index] ?? 0;
    const twin = byShape.get(shape);
    if (twin) twin.repeats++;
    if (!isLast && (twin || !room[cue])) continue;
    if (!isLast) room[cue] = (room[cue] ?? 0) - 1;
    const entry = { index, repeats: 1 };
    listed.push(entry);
    if (!twin) byShape.set(shape, entry);
  }
  const repeatsOf = (index: number): number => byShape.get(log.marks.shapes[index] ?? 0)?.repeats ?? 1;
  return listed.map(({ index }) => ({ index, repeats: repeatsOf(index) }));
}

/** Whether one of the user's rules may match the line. Reads the line properly only when it has to. */
export function mayMatch(raw: string, rules: CompiledRule[]): boolean {
  const isPlain = raw.length <= FOCUS_LENGTH && !/[\x1b\\]/.test(raw);
  let body: string | undefined;
  return rules.some((rule) => {
    if (isPlain && !/(?<!\[)\^|\$/.test(rule.match.source)) return tryRule(rule, raw);
    body ??= focus(readLine(raw).body);
    return tryRule(rule, body);
  });
}

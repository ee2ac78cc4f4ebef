import type { CompiledRule } from "../catalogue/rule.js";
import type { Weigh } from "../input/window.js";
import { readLine } from "../lines/line.js";
import { rateLine } from "./rate.js";
import { mayMatch, USERS_CUE } from "./shortlist.js";

// How many new lines of a block are rated, by the weight of their cue.
const ROOM = [0, 0, 2, 4, 4];
const REMEMBERED_SHAPES = 20_000;

/**
 * Weighs the early blocks of a long log, to decide which to keep. A block weighs as much as its heaviest
 * new line, so that an error which is logged all day cannot crowd out one that was logged once.
 */
export function blockWeigher(rules: CompiledRule[]): Weigh {
  const seen = new Set<number>();
  return function weigh(bytes, { ends, weights, shapes }): number {
    if (seen.size > REMEMBERED_SHAPES) seen.clear();
    const room = [...ROOM];
    const raw = (index: number): string => bytes.toString("utf8", (ends[index - 1] ?? -1) + 1, ends[index]);
    let heaviest = 0;
    shapes.forEach((shape, index) => {
      const cue = rules.length > 0 && mayMatch(raw(index), rules) ? USERS_CUE : (weights[index] ?? 0);
      const left = room[cue];
      if (!left || (cue !== USERS_CUE && seen.has(shape))) return;
      room[cue] = left - 1;
      seen.add(shape);
      heaviest = Math.max(heaviest, rateLine(readLine(raw(index)), rules)?.weight ?? 0);
    });
    return heaviest;
  };
}

import { cues, LOUDEST } from "../lines/cues.js";

const HEAD = 80;
const CLAUSE_END = /[.;,:] /g;

/**
 * At most `max` characters of `text`, chosen so that the cause survives. `cause` is its words, if they are
 * known; otherwise it is taken to be the last clause of a wrapped message, or the loudest word of failure.
 */
export function clip(text: string, max: number, cause = ""): string {
  if (text.length <= max) return text;
  const start = cause ? text.lastIndexOf(cause) : -1;
  const end = start >= 0 ? start + Math.min(cause.length, max / 2) : guessEnd(text, max);
  if (end <= max * 0.8) return opening(text, max);
  const room = max - HEAD - 5;
  const stop = text.length - end < room / 2 ? text.length : end + room / 4;
  const part = text.slice(stop - room, stop).replace(/^\S{0,30} /, "");
  return `${text.slice(0, HEAD).trimEnd()} … ${part}${stop < text.length ? " …" : ""}`;
}

function guessEnd(text: string, max: number): number {
  const weightIn = (from: number, to?: number): number => cues().heaviest(text, from, to).weight;
  if (weightIn(text.length - max / 2) > 1 || /: [a-z][^:{}[\]]+$/i.test(text.slice(-max / 2)))
    return text.length;
  const { weight, end } = cues().heaviest(text, max * 0.8);
  if (weight === LOUDEST && end > max) return end;
  // What a wrapper wraps comes last, whatever its words.
  return weightIn(0, max) < 2 || /^(?:\w+: )?(?:failed|unable) to /i.test(text) ? text.length : 0;
}

/** Whole clauses read better than a cut word. */
function opening(text: string, max: number): string {
  const last = [...text.slice(0, max).matchAll(CLAUSE_END)].at(-1)?.index ?? 0;
  return last >= max / 2 ? text.slice(0, last) : `${text.slice(0, max - 2).trimEnd()} …`;
}

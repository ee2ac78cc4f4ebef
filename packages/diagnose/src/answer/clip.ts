import { cues } from "../lines/cues.js";

const HEAD = 80;
const CLAUSE_END = /[.;,:] /g;

/**
 * At most `max` characters of `text`, chosen so that the cause survives. `cause` is where it is known to
 * stand; otherwise it is taken to be the last clause of a wrapped message, or the loudest word of failure.
 */
export function clip(text: string, max: number, cause?: { start: number; end: number }): string {
  if (text.length <= max) return text;
  const end = cause ? Math.min(cause.end, cause.start + max / 2) : guessEnd(text, max);
  if (end <= max * 0.8) return opening(text, max);
  const room = max - HEAD - 5;
  const stop = text.length - end < room / 2 ? text.length : end + room / 4;
  const part = text.slice(stop - room, stop).replace(/^\S{0,30} /, "");
  return `${text.slice(0, HEAD).trimEnd()} … ${part}${stop < text.length ? " …" : ""}`;
}

function guessEnd(text: string, max: number): number {
  const scanner = cues();
  if (scanner.scan(text, text.length - max / 2) > 1 || /: [a-z][^:{}[\]]+$/i.test(text.slice(-max / 2)))
    return text.length;
  if (scanner.scan(text, max * 0.8) > 2 && scanner.end > max) return scanner.end;
  // What a wrapper wraps comes last, whatever its words.
  return scanner.scan(text, 0, max) < 2 || /^(?:\w+: )?(?:failed|unable) to /i.test(text) ? text.length : 0;
}

/** Whole clauses read better than a cut word. */
function opening(text: string, max: number): string {
  const last = [...text.slice(0, max).matchAll(CLAUSE_END)].at(-1)?.index ?? 0;
  return last >= max / 2 ? text.slice(0, last) : `${text.slice(0, max - 2).trimEnd()} …`;
}

import { cues } from "../lines/cues.js";
import { focus } from "../lines/line.js";
import { REASON } from "../rank/signals/reason.js";

interface Clause {
  start: number;
  end: number;
  worth: number;
}

const GAP = " … ";
const HEAD = 80;
// Of a longer text, only the ends and the loudest part are split into clauses.
const MAX_LENGTH = 8000;
const CLAUSE_END = /[.;:,] +| (?=because |since |due to |but |[([{])|(?<=[)\]}]) |,(?=["{[])/g;
const GIVES_REASON = /^(?:because|since|due to|but|as) /;
const ASIDE =
  /^\W*(?:please|see|for more|to (?:learn|see)|visit|(?:request|trace|correlation|host) ?id|https?:)/i;

/**
 * At most `max` characters of `text`, chosen so that the cause survives: how it starts, and then its clauses from
 * the most telling down. `cause` is the words of a known cause in it.
 */
export function clip(whole: string, max: number, cause = ""): string {
  if (whole.length <= max) return whole;
  const text = focus(whole, MAX_LENGTH);
  const clauses = clausesOf(text, cause, max - HEAD - 2 * GAP.length);
  const best = clauses.reduce((a, b) => (b.worth > a.worth ? b : a));
  const fitting = clauses.filter(({ end }) => end <= max - 2);
  // Whole clauses from the start read best.
  if (
    fitting.includes(best) &&
    clauses.every((one) => fitting.includes(one) || one.worth < Math.min(best.worth, 3))
  )
    return opening(text, fitting, max);
  const kept = new Set([best]);
  const head = clauses.filter(({ end }, at) => at === 0 || end <= HEAD);
  const nearness = (one: Clause): number => Math.abs(one.start - best.start);
  const others = clauses.toSorted((a, b) => b.worth - a.worth || nearness(a) - nearness(b));
  const joined = (): string =>
    join(
      text,
      clauses.filter((one) => kept.has(one)),
    );
  for (const clause of [...head, ...others.filter(({ worth }) => worth >= 0).slice(0, 40)]) {
    const isBeside = [...kept].some(({ start, end }) => end === clause.start || start === clause.end);
    // Scraps between gaps cannot be read.
    if (kept.has(clause) || !(isBeside || clause.start === 0 || clause.worth >= 3)) continue;
    kept.add(clause);
    if (joined().length > max) kept.delete(clause);
  }
  return joined();
}

/** None is longer than `longest`, and the first no longer than the head. */
function clausesOf(text: string, cause: string, longest: number): Clause[] {
  const causeAt = cause ? text.lastIndexOf(cause) : -1;
  const causeEnd = causeAt + Math.min(cause.length, longest);
  const ends = [...text.matchAll(CLAUSE_END)]
    .map(({ 0: mark, index }) => index + mark.length)
    .filter((end) => causeAt < 0 || end <= causeAt || end >= causeEnd);
  const clauses: Clause[] = [];
  let start = 0;
  for (const last of [...ends, text.length]) {
    while (start < last) {
      const end = cutBefore(text, start, last, start === 0 ? HEAD : longest);
      const holdsCause = causeAt >= 0 && causeAt < end && causeEnd > start;
      const isRepeated = text.indexOf(text.slice(start, end)) < start && end - start > 20;
      clauses.push({ start, end, worth: holdsCause ? 10 : isRepeated ? -1 : worthOf(text, start, end) });
      start = end;
    }
  }
  return clauses;
}

/** After a whole word, if there is one in the second half. */
function cutBefore(text: string, start: number, last: number, longest: number): number {
  if (last - start <= longest) return last;
  const space = text.lastIndexOf(" ", start + longest - 1);
  return space > start + longest / 2 ? space + 1 : start + longest;
}

function worthOf(text: string, start: number, end: number): number {
  const words = text.slice(start, end);
  if (ASIDE.test(words)) return -1;
  const { weight } = cues().heaviest(words);
  const reason = Math.max(REASON.test(words) ? 3 : 0, weight > 1 ? 2 : weight);
  // What a wrapper wraps comes last, whatever its words.
  const isWrapped =
    text.length - end < 30 && /: $/.test(text.slice(start - 2, start)) && /^[a-z]+ \w+ /i.test(words);
  return reason + (GIVES_REASON.test(words) || isWrapped ? 3 : 0);
}

function opening(text: string, clauses: Clause[], max: number): string {
  const kept = text.slice(0, clauses.at(-1)?.end);
  if (kept.length < max / 2) return `${text.slice(0, max - 2).trimEnd()} …`;
  return /[.;:,)\]}] *$/.test(kept) ? kept.replace(/[.;:,]? *$/, "") : `${kept.trimEnd()} …`;
}

function join(text: string, clauses: Clause[]): string {
  let joined = "";
  let reached = 0;
  for (const { start, end } of clauses) {
    joined = (start > reached ? joined.trimEnd() + GAP : joined) + text.slice(start, end);
    reached = end;
  }
  return (reached < text.length ? joined.trimEnd() + GAP : joined).trim();
}

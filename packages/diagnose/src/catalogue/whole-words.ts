import { pattern } from "../patterns.js";
import { isMereMention } from "./mere-mention.js";

// An escape that was printed as text, such as `\n` or `[31m`, ends in a letter but is no part of the next word.
const AFTER_ESCAPE = String.raw`(?<=\\[nrt]|\[[\d;]{0,12}m)`;
const STARTS_WORD = String.raw`(?:(?!\w)|${AFTER_ESCAPE}|(?<!\w-?)(?!(?<=\w\.)\d))`;
const ENDS_WORD = String.raw`(?:(?<!\w)|(?!-?\w)(?!(?<=\d)\.\w))`;

const NAME_REACH = 200;
const KIND_OF_THING = {
  cluster: /pod|container|image|secret|configmap|volume|namespace|node|service|deployment|job|apps/i,
  file: /file|directory|open|stat|access/i,
  code: /named|module|package|branch|key/i,
  database: /table|relation|column|database|user|role/i,
};
// Each of these is tried on what stands before a match, or after it.
const OPENS_QUOTED_NAME = pattern`(?:\b${KIND_OF_THING}s?|or directory:|KeyError:) \\*["'‘][^"'’:]*$`;
const CLOSES_QUOTED_NAME = /^(?::?[^"'’:\s]| (?=[^"']))*["'’]/;
const PATH_BEFORE = /\/[^\s"'`()[\]{}<>,;\\]*$|\b[A-Z]:\\[^\s"']*$/;
const PATH_AFTER = /^(?:\/|\.[a-z\d])/;

const bounded = new WeakMap<RegExp, RegExp>();

/**
 * The first match of `plain` that is made of whole words and numbers, and is neither part of a name nor merely
 * mentioned. So `ENOTFOUND` is in neither `FileNotFoundError` nor `logs/ENOTFOUND.txt`, and 404 is not in 4040.
 */
export function matchWholeWords(plain: RegExp, text: string): RegExpExecArray | undefined {
  // Nearly every line fails here, and the plain pattern is much the faster.
  if (!plain.test(text)) return undefined;
  const whole =
    bounded.get(plain) ?? new RegExp(`${STARTS_WORD}(?:${plain.source})${ENDS_WORD}`, `${plain.flags}g`);
  bounded.set(plain, whole);
  for (const match of text.matchAll(whole)) if (isMeant(match)) return match;
  return undefined;
}

function isMeant({ 0: words, index, input }: RegExpExecArray): boolean {
  const before = input.slice(Math.max(0, index - NAME_REACH), index);
  const after = input.slice(index + words.length, index + words.length + NAME_REACH);
  return !isInName(before, words, after) && !isMereMention(before, words, after);
}

function isInName(before: string, words: string, after: string): boolean {
  // Such a match spells out a path or a clause itself, as in `/bin/sh: 1: x: not found`.
  if (/\/|: /.test(words)) return false;
  if (OPENS_QUOTED_NAME.test(before) && CLOSES_QUOTED_NAME.test(after)) return true;
  // Only a slash on both sides makes a path of several words.
  if (words.includes(" ")) return before.endsWith("/") && PATH_AFTER.test(after);
  return PATH_BEFORE.test(before) || PATH_AFTER.test(after);
}

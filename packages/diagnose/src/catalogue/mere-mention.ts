import { anyOf, pattern } from "../patterns.js";

// From an opening quote to the end, with no quote that closes it.
const IN_QUOTES = /(?:"(?:[^"\\]|\\.)*|'[^']*|`[^`]*|<[^<>]*)$/;
const BEFORE = anyOf({
  negation: /\b(?:no|without|(?:is|was|were|has)(?: not| never|n't)) (?:an? |any |been |due to )?["'`“‘]?$/,
  doubt: /\b(?:thought|assumed|suspected) (?:that )?(?:it|this) (?:was|might be|could be) [^.;:]*$/,
  search: /\b[efz]?grep (?:-\S{1,30} ){0,4}(?:\\?["'][^"']*)?$/,
  flag: /(?:^|\s)--[\w-]{1,40}=["']?(?:\w{1,30},){0,6}$/,
});
// A field that is off, or a count of none. After several words, a colon goes on with the sentence.
const IS_OFF = /^\\?["']? ?[:=] ?\\?["']?(?:false|0|null|none)\\?["']?(?:$|[,;})\]]| \w+[:=])/i;

const WISH = /\b(?:[Ee]xpect(?:ed|ing)|[Ww]ant(?:ed|Err)?)/;
const WISHED_THING = / (?:an? )?(?:err(?:or)?|exception|message|substring|pattern|regex)/;
const LEADS_TO_WISH = {
  stated: pattern`${WISH}${WISHED_THING}{0,2}(?: containing| matching| like)?(?: ?[:=])? {0,8}`,
  matcher: /\bto (?:contain|include|match|equal|throw)(?: substring| error)?:? /,
  compared: / [=!]==? /,
  call: /\b(?:toThrow\w{0,5}|toContain|toMatch|toBe|toEqual|hasMessage\w{0,12})\(|\bmatch=r?/,
  goCall: /\b(?:EqualError|ErrorContains)\(t, \w+, /,
};
const IN_WISH = pattern`${LEADS_TO_WISH}${IN_QUOTES}`;
// As in chai's `expected 'what happened' to equal 'the wish'`.
const WISH_FOLLOWS = /^[^"'`]*["'`] (?:not )?to [a-z]/;
// Wishes that are known by both their sides.
const AROUND_WISH = [
  [pattern`\bassert ${IN_QUOTES}`, /^[^"']*["'] in /],
  [pattern`${WISH}:? (?!no |nil|success)[^,;"']*$`, /^[^,;"']*[,;]? (?:but )?got:? (?:<?nil|no error|none)/],
] as const;

/** Whether the words of a failure are only mentioned: denied, searched for, given as a setting, or wished for by a test. */
export function isMereMention(before: string, words: string, after: string): boolean {
  return BEFORE.test(before) || (!words.includes(" ") && IS_OFF.test(after)) || isWishedFor(before, after);
}

function isWishedFor(before: string, after: string): boolean {
  if (IN_WISH.test(before)) return !WISH_FOLLOWS.test(after);
  return AROUND_WISH.some(([opens, closes]) => opens.test(before) && closes.test(after));
}

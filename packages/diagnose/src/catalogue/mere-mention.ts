import { anyOf } from "../patterns.js";

const BEFORE = anyOf({
  negation: /\b(?:no|without|(?:is|was|were|has)(?: not| never|n't)) (?:an? |any |been |due to )?$/,
  search: /\b[efz]?grep (?:-\S{1,30} ){0,4}(?:\\?["'][^"']*)?$/,
  flag: /(?:^|\s)--[\w-]{1,40}=["']?(?:\w{1,30},){0,6}$/,
});
// A field that is off, or a count of none. After several words, a colon goes on with the sentence.
const IS_OFF = /^\\?["']? ?[:=] ?\\?["']?(?:false|0|null|none)\\?["']?(?:$|[,;})\]]| \w+[:=])/i;

/** Whether the words of a failure are only mentioned: denied, searched for, or given as a setting. */
export function isMereMention(before: string, words: string, after: string): boolean {
  return BEFORE.test(before) || (!words.includes(" ") && IS_OFF.test(after));
}

import { remembering } from "@failform/runtime/remember";
import {
  DOUBT,
  FAULT,
  LACK,
  NEGATION,
  NOT_WORK,
  PATIENCE,
  REFUSABLE,
  REST,
  SUCCESS,
  WORK,
} from "./vocabulary.js";

/** What words say of an object. Of several in one text, the first here counts. */
const TONES = ["fault", "work", "doubt", "lack", "rest", "success"] as const;
export type Tone = (typeof TONES)[number];

const LISTS = { fault: FAULT, work: WORK, doubt: DOUBT, lack: LACK, rest: REST, success: SUCCESS };
// Operators write these as one word or as two.
const COMPOUNDS = /\b(time|timed|back|not|non|crash|in|could) (not|out|off|found|compliant|loop|progress)\b/g;
// Quoted text, paths and names such as `error-pages` are the user's words, not the operator's.
const NAMES = /"[^"]*"|\S+[/_.=]\w\S*|\b(?!back-off|non-|in-progress|not-)\w+-[\w-]+/gi;
// What a wait is limited to, and counts of nothing.
const HARMLESS = /with timeout|\w+:? 0(?=[,)]|$)/g;
const MOST_CHARACTERS = 400;

/** The words of `camelCase`, `snake_case`, `UPPER_CASE` or a sentence, in lower case. */
export const wordsOf = remembering((text): readonly string[] =>
  text
    .slice(0, MOST_CHARACTERS)
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[^A-Za-z\d]+/g, " ")
    .toLowerCase()
    .replace(COMPOUNDS, "$1$2")
    .split(" ")
    .filter(Boolean),
);

export function hasWord(text: string, list: ReadonlySet<string>): boolean {
  return wordsOf(text).some((word) => list.has(word));
}

/** The tone of a reason, a phase or a condition's type. */
export const toneOf = remembering((text): Tone | undefined => {
  const words = wordsOf(text);
  const tones = words.map((_, index) => toneAt(words, index));
  const [first = "", last = ""] = [words[0], words.at(-1)];
  if (tones.includes("fault")) return "fault";
  if (/^(?:a?wait|pending)/.test(first) || (last === "up" && first.endsWith("ing"))) return "work";
  // In "RolloutCompleted", the work is over.
  if (tones.at(-1) === "success") return "success";
  const tone = TONES.find((each) => tones.includes(each));
  return tone ?? ([first, last].some(isActivity) ? "work" : undefined);
});

/** The tone of a sentence. */
export const toneOfMessage = remembering((message): Tone | undefined => {
  const words = wordsOf(message.slice(0, MOST_CHARACTERS).replace(NAMES, " ").replace(HARMLESS, " "));
  const tones = words.map((_, index) => toneAt(words, index));
  if (tones.includes("fault")) return "fault";
  // "Restoring the backup" is work, but "unable to read the key for restoring" is not.
  const [first = ""] = words;
  if (words.some((word) => PATIENCE.has(word)) || tones[0] === "work" || isActivity(first)) return "work";
  return tones.includes("doubt") ? "doubt" : TONES.find((each) => tones.includes(each));
});

function toneAt(words: readonly string[], index: number): Tone | undefined {
  const word = words[index] ?? "";
  const tone = TONES.find((each) => LISTS[each].has(word));
  const before = words[index - 1] ?? "";
  if (tone === "success") {
    const isDenied = words.slice(Math.max(0, index - 3), index).some((each) => NEGATION.has(each));
    if (!isDenied) return tone;
    return REFUSABLE.has(word) ? "doubt" : "lack";
  }
  if (!NEGATION.has(before)) return tone;
  if (REFUSABLE.has(word)) return "doubt";
  return tone === "fault" ? undefined : tone;
}

function isActivity(word: string): boolean {
  return word.endsWith("ing") && !NOT_WORK.has(word) && !TONES.some((tone) => LISTS[tone].has(word));
}

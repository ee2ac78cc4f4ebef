import { requiredWords } from "./required-words.js";
import type { CompiledRule } from "./rule.js";

// A word is filed under this many letters of its start. Shorter words are in too many texts to rule any out.
const KEY_LENGTH = 4;
const BITS_PER_LETTER = 3;
const KEYS = 1 << (KEY_LENGTH * BITS_PER_LETTER);

interface Index {
  /** Each required word with its rule's place in the list, under the key of its start. */
  words: ({ word: string; place: number }[] | undefined)[];
  /** The places of the rules that can match without any such word. */
  always: number[];
}

/** Gives the rules that are worth trying on a text, in their order: those that require a word that it holds. */
export function sieve(rules: CompiledRule[]): (text: string) => CompiledRule[] {
  let index: Index | undefined;
  return (text) => {
    // Built on first use, so that importing costs nothing.
    index ??= indexOf(rules);
    return placesFor(text.toLowerCase(), index).flatMap((place) => rules[place] ?? []);
  };
}

function indexOf(rules: CompiledRule[]): Index {
  const index: Index = { words: new Array(KEYS).fill(undefined), always: [] };
  for (const [place, { match }] of rules.entries()) {
    const words = requiredWords(match);
    if (words.some(({ length }) => length < KEY_LENGTH)) index.always.push(place);
    else for (const word of words) file(word, place, index);
  }
  return index;
}

function file(word: string, place: number, { words }: Index): void {
  let key = 0;
  for (let at = 0; at < KEY_LENGTH; at++) key = nextKey(key, word.charCodeAt(at));
  words[key] = [...(words[key] ?? []), { word, place }];
}

function placesFor(text: string, { words, always }: Index): number[] {
  const places = new Set(always);
  for (let at = 0, key = 0; at < text.length; at++) {
    key = nextKey(key, text.charCodeAt(at));
    const filed = words[key];
    if (!filed) continue;
    for (const { word, place } of filed) if (text.startsWith(word, at + 1 - KEY_LENGTH)) places.add(place);
  }
  return [...places].sort((a, b) => a - b);
}

/** A hash of the last KEY_LENGTH letters, as each older one has been shifted out. */
function nextKey(key: number, letter: number): number {
  return ((key << BITS_PER_LETTER) ^ letter) & (KEYS - 1);
}

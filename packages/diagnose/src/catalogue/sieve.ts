import { requiredWords } from "./required-words.js";
import type { CompiledRule } from "./rule.js";

// Shorter words are in too many texts to rule any out.
const MIN_LENGTH = 4;

/** Gives the rules that are worth trying on a text, in their order. One search spares most texts nearly all. */
export function sieve(rules: CompiledRule[]): (text: string) => CompiledRule[] {
  const words = rules.map(({ match }) => requiredWords(match));
  const hasWords = words.map((list) => list.every(({ length }) => length >= MIN_LENGTH));
  const anyWord = new RegExp([...new Set(words.filter((_, at) => hasWords[at]).flat())].sort().join("|"));
  const others = rules.filter((_, at) => !hasWords[at]);
  return (text) => (anyWord.test(text.toLowerCase()) ? rules : others);
}

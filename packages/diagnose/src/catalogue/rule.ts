import type { Clue, Facts } from "../culprit/clue.js";
import type { ServerKind } from "../culprit/server.js";
import { requiredWords } from "./required-words.js";

/**
 * A known cause of your own.
 *
 * @example
 * const rule: Rule = { name: "SeatsUsedUp", match: /all \d+ seats are taken/, retryable: true };
 */
export interface Rule {
  /** Names the root cause, unless the log names it: an exception keeps its type. */
  name: string;
  /** A regular expression, tried on each line without its timestamp. As a string, it ignores case. */
  match: string | RegExp;
  /** By default the name in UPPER_SNAKE_CASE. */
  code?: string;
  /** Words the root cause, with the tool's words one level up. `{x}` is the named group `x`. */
  message?: string;
  /** Whether trying again may help. Leave it out if it could be either. */
  retryable?: boolean;
  /** Who has to act: `user`, `infrastructure` or `internal`. */
  fault?: string;
  /** What to do about it. `{x}` is the named group `x`. */
  hint?: string;
}

export interface CompiledRule extends Rule {
  match: RegExp;
  /** Of the catalogue's: the one thing at fault, with placeholders as in `message`. */
  culprit?: string;
  /** Its groups, as found in the root's words, are `{name}`. */
  names?: RegExp;
  server?: ServerKind;
  /** Finds several facts, each a placeholder and a detail. Its `words` are the root where `message` is not. */
  read?: (clues: Clue[]) => Facts;
  /** Of the catalogue's: a text that holds this anywhere means something else. */
  unless?: RegExp;
  /** Of the catalogue's: it counts only in a text that also holds this. */
  onlyWith?: RegExp;
  /** Its group is what the server itself said, which follows `message`. */
  quotes?: RegExp;
  /** Runs that fail for another reason print it too, so being known does not make its line a likelier cause. */
  isOftenIncidental?: boolean;
  /** Of a user's: a text that has none of these, in lower case, does not match. */
  words?: string[];
  /** Stays set when the diagnosis is stopped inside this rule. */
  isBeingTried?: boolean;
}

export const PLACEHOLDER = /\{(\w+)\}/g;

export function placeholdersIn(template = ""): string[] {
  return (template.match(PLACEHOLDER) ?? []).map((placeholder) => placeholder.slice(1, -1));
}

export function codeOf({ name, code }: Rule): string {
  return code ?? name.replace(/(?<=[a-z\d])(?=[A-Z])/g, "_").toUpperCase();
}

export function compileRule(rule: Rule): CompiledRule {
  const { match } = rule;
  // A global or sticky expression would carry its position from one line to the next.
  const flags = typeof match === "string" ? "i" : match.flags.replace(/[gy]/g, "");
  const pattern = new RegExp(match, flags);
  return { ...rule, match: pattern, words: requiredWords(pattern) };
}

/** Tries a user's rule, which may backtrack for ever. */
export function tryRule(rule: CompiledRule, text: string): RegExpExecArray | null {
  rule.isBeingTried = true;
  const match = rule.match.exec(text);
  rule.isBeingTried = false;
  return match;
}

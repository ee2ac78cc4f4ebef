import { type CompiledRule, compileRule, type Rule } from "./rule.js";

let shared: readonly Rule[] = [];
const compiled = new WeakMap<Rule, CompiledRule>();

/**
 * Sets the known causes of your own for the whole process: for every command, pod and report that Failform's
 * packages read. The `rules` of a single call come before them.
 *
 * @example
 * useRules([{ name: "SeatsUsedUp", match: /all \d+ seats are taken/ }]);
 */
export function useRules(rules: readonly Rule[]): void {
  // A pattern that is not valid throws now.
  withSharedRules(rules);
  shared = [...rules];
}

export function withSharedRules(rules: readonly Rule[] = []): CompiledRule[] {
  return [...rules, ...shared].map((rule) => {
    const known = compiled.get(rule) ?? compileRule(rule);
    compiled.set(rule, known);
    // An earlier diagnosis may have been stopped inside it.
    known.isBeingTried = false;
    return known;
  });
}

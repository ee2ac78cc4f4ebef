import type { Envelope } from "@failform/error-envelope";
import { groupBy } from "@failform/runtime/group-by";
import { imagePulls } from "./families/image-pulls.js";
import { GENERAL_RULES, type Recognition } from "./look-up.js";
import { type CompiledRule, PLACEHOLDER } from "./rule.js";

// Of rules that share a wording, the last is the most general.
const WORDED = groupBy(
  [...imagePulls, ...GENERAL_RULES].filter(({ message }) => message).reverse(),
  ({ name }) => name,
);
const readers = new Map<CompiledRule, RegExp>();

/** A root that the catalogue worded, and that has no `culprit`, as in a stored report: its message names that. */
export function readOwnWording({ name, message }: Envelope): Recognition | undefined {
  for (const rule of WORDED.get(name) ?? []) {
    const match = readerOf(rule).exec(message);
    if (match) return { rule, match, from: imagePulls.includes(rule) ? "pulls" : "general" };
  }
  return undefined;
}

function readerOf(rule: CompiledRule): RegExp {
  const source = (): string =>
    `${rule.message}`.replace(/[.()]/g, "\\$&").replace(PLACEHOLDER, "(?<$1>\\S{1,500})");
  const reader = readers.get(rule) ?? new RegExp(`^${source()}$`);
  readers.set(rule, reader);
  return reader;
}

import type { Envelope } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import type { Recognition } from "../catalogue/look-up.js";
import { type CompiledRule, codeOf, PLACEHOLDER, placeholdersIn } from "../catalogue/rule.js";
import type { Clue, Facts } from "../culprit/clue.js";
import { asCulprits, generalFacts, pullFacts } from "./facts.js";

export interface Known
  extends Pick<Envelope, "name" | "code" | "retryable" | "fault" | "hint" | "culprit" | "details"> {
  /** The root, where it is not the whole text: our wording if its target is named, or the attempt that counts. */
  message?: string;
}

// The message and the culprit say these already.
const NOT_DETAILS = ["repository", "name", "words"];
// A hint of the catalogue may say what to show for a fact that is not known, as in `{action|the action}`.
const IN_HINT = /\{(\w+)(?:\|([^{}]+))?\}/g;
const MAX_CULPRIT_LENGTH = 300;

/** What a rule says about a failure. `near` may name its culprit: the message first, then what is around it. */
export function knownFacts(found: Recognition, near: Clue[]): Known {
  const { rule, from, attempt, others = [] } = found;
  const { name, retryable, fault } = rule;
  const facts = factsOf(found, attempt ? [{ text: attempt }, ...near] : near);
  const message = worded(rule, facts, near) ?? (rule.read && facts.words) ?? attempt;
  const culprit =
    from === "user"
      ? usersCulprit(rule, facts)
      : firstFilled(rule.culprit, from === "pulls" ? asCulprits(facts) : facts);
  const alsoTried = [...new Set(others.map((other) => knownFacts(other, near).message))]
    .filter((other) => other !== message)
    .join("; ");
  const details: Record<string, string> = alsoTried ? { alsoTried } : {};
  if (rule.server?.product) details.product = rule.server.product;
  for (const [key, value] of Object.entries(facts))
    if (value && (from === "user" || !NOT_DETAILS.includes(key))) details[key] = value;
  const hint =
    from === "user"
      ? rule.hint?.replace(PLACEHOLDER, (whole, key) => facts[key] ?? whole)
      : rule.hint?.replace(IN_HINT, (whole, key, otherwise) => facts[key] || (otherwise ?? whole));
  return {
    name,
    code: codeOf(rule),
    retryable,
    fault,
    hint,
    details,
    message,
    culprit: culprit && shorten(culprit, MAX_CULPRIT_LENGTH),
  };
}

function factsOf({ rule, match, from }: Recognition, clues: Clue[]): Facts {
  const given = { ...match.groups };
  if (from === "user") return given;
  if (from === "pulls") return match.groups ?? (rule.message ? pullFacts(clues) : {});
  // Our own wording of a server may lack the name or the port that a level above it has.
  const isServer = given.address ?? given.host;
  return match.groups && !isServer
    ? given
    : generalFacts(rule, isServer ? [{ text: "", details: given }, ...clues] : clues);
}

function worded({ message, quotes }: CompiledRule, facts: Facts, [root]: Clue[]): string | undefined {
  const ours = filled(message, facts);
  const theirs = ours && quotes?.exec(root?.text ?? "")?.[1];
  return theirs ? `${ours}: ${theirs}` : ours;
}

/** Nothing, unless each of its placeholders has a value. */
function filled(template: string | undefined, facts: Facts): string | undefined {
  if (!placeholdersIn(template).every((key) => facts[key])) return undefined;
  return template?.replace(PLACEHOLDER, (_, key) => facts[key] ?? "");
}

/** A culprit may have several forms, the fullest first, as in `{principal} {action} | {action}`. */
function firstFilled(templates: string | undefined, facts: Facts): string | undefined {
  return templates
    ?.split(" | ")
    .map((template) => filled(template, facts))
    .find(Boolean);
}

/** The groups that its message shows, or else all that are not numbers. With none, all that it matches is one cause. */
function usersCulprit({ name, message }: CompiledRule, groups: Facts): string {
  const values = message
    ? placeholdersIn(message).map((key) => groups[key])
    : Object.values(groups).filter((value) => Number.isNaN(Number(value)));
  return values.filter(Boolean).join(" ") || name;
}

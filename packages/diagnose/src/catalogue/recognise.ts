import { focus, JUDGED_LENGTH } from "../lines/line.js";
import { containerStart } from "./families/container-start.js";
import { hosts } from "./families/hosts.js";
import { imagePulls } from "./families/image-pulls.js";
import { mounts } from "./families/mounts.js";
import { network } from "./families/network.js";
import { packages } from "./families/packages.js";
import { provisioning } from "./families/provisioning.js";
import { resources } from "./families/resources.js";
import { scheduling } from "./families/scheduling.js";
import { pullAttempts } from "./pull-attempts.js";
import { type CompiledRule, type Family, tryRule } from "./rule.js";
import { matchWholeWords } from "./whole-words.js";

// A family that knows what was being done comes before one that knows only the system's error.
// The network comes before the tools that use it, as an outage explains their complaints.
export const FAMILIES: Family[] = [
  imagePulls,
  scheduling,
  mounts,
  containerStart,
  network,
  hosts,
  provisioning,
  packages,
  resources,
];

export interface Recognition {
  rule: CompiledRule;
  match: RegExpExecArray;
  /** Absent for a user's rule. */
  family?: Family;
  /** Of a pull that failed several times over: the words of the failure that counts, and the other failures. */
  attempt?: string;
  others?: Recognition[];
}

/** The first of the user's rules, or else of the catalogue's, that knows `text`. */
export function recognise(text: string, userRules: CompiledRule[]): Recognition | undefined {
  const focused = focus(text, JUDGED_LENGTH);
  for (const rule of userRules) {
    const match = tryRule(rule, focused);
    if (match) return { rule, match };
  }
  const attempts = pullAttempts(text);
  return attempts.length > 0 ? decisiveAttempt(attempts) : inCatalogue(focused);
}

/** `given` is a family that the text is known to be about, whatever its words. */
function inCatalogue(text: string, given?: Family): Recognition | undefined {
  for (const family of FAMILIES) {
    const { within, unless, rules } = family;
    if (family !== given && within?.every((sign) => !matchWholeWords(sign, text))) continue;
    if (unless && matchWholeWords(unless, text)) continue;
    for (const rule of rules) {
      const match = matchWholeWords(rule.match, text);
      if (match) return { rule, match, family };
    }
  }
  return undefined;
}

/** One source that works is enough for a pull, so the failure that counts is the one likeliest to hide the image. */
function decisiveAttempt(attempts: string[]): Recognition | undefined {
  const known = attempts.flatMap((words) => {
    const attempt = focus(words, JUDGED_LENGTH);
    const found = inCatalogue(attempt, imagePulls);
    return found ? [{ ...found, attempt }] : [];
  });
  const best =
    known.find(({ rule }) => rule.retryable) ??
    known.find(({ rule }) => rule.retryable === undefined) ??
    known.find(({ rule }) => rule.name !== "ImageNotFound" && rule.name !== "RegistryBlocked") ??
    // The last is the image under the name that was asked for.
    known.findLast(({ rule }) => rule.name === "ImageNotFound") ??
    known[0];
  if (!best) return undefined;
  // A failure that no rule knows may be a passing one.
  const isUnsure = known.length < attempts.length && !best.rule.retryable;
  const rule = isUnsure ? { ...best.rule, retryable: undefined } : best.rule;
  return { ...best, rule, others: known.filter((other) => other !== best) };
}

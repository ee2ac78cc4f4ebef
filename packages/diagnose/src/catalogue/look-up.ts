import { remembering } from "@failform/runtime/remember";
import type { Clue } from "../culprit/clue.js";
import { serverFacts } from "../culprit/server.js";
import { failures } from "../failures/table.js";
import { focus } from "../lines/line.js";
import { ansible } from "./families/ansible.js";
import { builds } from "./families/builds.js";
import { cloudAnswers, cloudLogins } from "./families/clouds.js";
import { containerEngines } from "./families/container-engines.js";
import { containerStart } from "./families/container-start.js";
import { databases } from "./families/databases.js";
import { git } from "./families/git.js";
import { helm } from "./families/helm.js";
import { hosts } from "./families/hosts.js";
import { imagePulls, NOT_THE_REGISTRY, PULL_LIMITED, PULLING } from "./families/image-pulls.js";
import { imagePushes } from "./families/image-pushes.js";
import { kubernetesApi } from "./families/kubernetes-api.js";
import { kubernetesEvents } from "./families/kubernetes-events.js";
import { mounts } from "./families/mounts.js";
import { explainedServerError, network } from "./families/network.js";
import { packages } from "./families/packages.js";
import { provisioning } from "./families/provisioning.js";
import { resources } from "./families/resources.js";
import { scheduling } from "./families/scheduling.js";
import { syntax } from "./families/syntax.js";
import { systemPackages } from "./families/system-packages.js";
import { terraform } from "./families/terraform.js";
import { tls } from "./families/tls.js";
import { unclear } from "./families/unclear.js";
import { vault } from "./families/vault.js";
import { pullAttempts } from "./pull-attempts.js";
import { type CompiledRule, tryRule } from "./rule.js";
import { sieve } from "./sieve.js";
import { matchWholeWords } from "./whole-words.js";

// The first rule that matches wins, so within a family signs of a passing fault come before those of a lasting one.
// A family that knows what was being done comes before one that knows only the system's error.
// The network comes before the tools that use it, as an outage explains their complaints.
export const GENERAL_RULES = [
  scheduling,
  mounts,
  containerStart,
  kubernetesEvents,
  kubernetesApi,
  containerEngines,
  vault,
  cloudLogins,
  network,
  tls,
  cloudAnswers,
  databases,
  hosts,
  imagePushes,
  git,
  provisioning,
  helm,
  terraform,
  ansible,
  systemPackages,
  packages,
  builds,
  resources,
  syntax,
  // Last, as the reason may be a known cause itself.
  explainedServerError,
].flat();

export interface Recognition {
  rule: CompiledRule;
  match: RegExpExecArray;
  /** The list that the rule is in. */
  from: "user" | "pulls" | "general";
  /** Of a pull that failed several times over: the words of the failure that counts, and the other failures. */
  attempt?: string;
  others?: Recognition[];
}

const generalRulesFor = sieve(GENERAL_RULES);

// In an outage the same words come again and again.
const recentlyKnown = remembering((text) => inCatalogue(text));
const recentlyUnclear = remembering((text) => firstOf(unclear, text, "general"));

/** The first of the user's rules, or else of the catalogue's, that knows one of these ways to say a failure. */
export function lookUp(texts: string[], userRules: CompiledRule[]): Recognition | undefined {
  for (const text of texts) {
    const focused = focus(text);
    const found = usersRuleFor(focused, userRules) ?? builtInRuleFor(text, focused);
    // An exception's type may show that its message means something else.
    if (found && (found.from !== "general" || !texts.some((other) => found.rule.unless?.test(focus(other)))))
      return found;
  }
  return undefined;
}

/** The same for words that count only if the clues name a server. */
export function lookUpNamed(texts: string[], clues: () => Clue[]): Recognition | undefined {
  const found = texts.map((text) => recentlyUnclear(focus(text))).find(Boolean);
  return found && serverFacts(clues(), {}).address ? found : undefined;
}

export function usersRuleFor(text: string, rules: CompiledRule[]): Recognition | undefined {
  for (const rule of rules) {
    const match = tryRule(rule, text);
    if (match) return { rule, match, from: "user" };
  }
  return undefined;
}

function builtInRuleFor(text: string, focused: string): Recognition | undefined {
  const attempts = pullAttempts(text);
  return attempts.length > 0 ? decisiveAttempt(attempts) : recentlyKnown(focused);
}

/** `isAttempt` says that the text is known to be about a pull, whatever its words. */
function inCatalogue(text: string, isAttempt = false): Recognition | undefined {
  const isPull = isAttempt || matchWholeWords(PULLING, text) || matchWholeWords(PULL_LIMITED, text);
  const asPull = isPull && !matchWholeWords(NOT_THE_REGISTRY, text) && firstOf(imagePulls, text, "pulls");
  return asPull || firstOf(generalRulesFor(text), text, "general");
}

function firstOf(rules: CompiledRule[], text: string, from: Recognition["from"]): Recognition | undefined {
  for (const rule of rules) {
    const match = matchWholeWords(rule.match, text);
    if (match && !rule.unless?.test(text) && (rule.onlyWith?.test(text) ?? true))
      return { rule, match, from };
  }
  return undefined;
}

/** One source that works is enough for a pull, so the failure that counts is the one likeliest to hide the image. */
function decisiveAttempt(attempts: string[]): Recognition | undefined {
  const known = attempts.flatMap((words) => {
    const attempt = focus(words);
    const found = inCatalogue(attempt, true);
    return found ? [{ ...found, attempt }] : [];
  });
  const best =
    known.find(({ rule }) => rule.retryable) ??
    known.find(({ rule }) => rule.retryable === undefined) ??
    known.find(({ rule }) => !failures.is(rule, "ImageNotFound", "RegistryBlocked")) ??
    // The last is the image under the name that was asked for.
    known.findLast(({ rule }) => failures.is(rule, "ImageNotFound")) ??
    known[0];
  if (!best) return undefined;
  // A failure that no rule knows may be a passing one.
  const isUnsure = known.length < attempts.length && !best.rule.retryable;
  const rule = isUnsure ? { ...best.rule, retryable: undefined } : best.rule;
  return { ...best, rule, others: known.filter((other) => other !== best) };
}

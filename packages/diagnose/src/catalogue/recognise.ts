import { containerStart } from "./families/container-start.js";
import { hosts } from "./families/hosts.js";
import { imagePulls } from "./families/image-pulls.js";
import { mounts } from "./families/mounts.js";
import { network } from "./families/network.js";
import { packages } from "./families/packages.js";
import { provisioning } from "./families/provisioning.js";
import { resources } from "./families/resources.js";
import { scheduling } from "./families/scheduling.js";
import type { CompiledRule, Family } from "./rule.js";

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
}

/** The first of the user's rules, or else of the catalogue's, that knows `text`. */
export function recognise(text: string, userRules: CompiledRule[]): Recognition | undefined {
  const own = firstMatch(text, userRules);
  if (own) return own;
  for (const family of FAMILIES) {
    const found = family.within?.test(text) === false ? undefined : firstMatch(text, family.rules);
    if (found) return { ...found, family };
  }
  return undefined;
}

function firstMatch(text: string, rules: CompiledRule[]): Recognition | undefined {
  for (const rule of rules) {
    const match = rule.match.exec(text);
    if (match) return { rule, match };
  }
  return undefined;
}

import { isDeepStrictEqual } from "node:util";
import type { Structure } from "./records.js";
import type { Sections } from "./sections.js";

/** Deis's summary of a config change, which names keys and never values. Empty when nothing changed. */
export function summarizeConfig(user: string, before: Sections, after: Sections): string {
  const limits = (["memory", "cpu"] as const).filter((name) => !isDeepStrictEqual(before[name], after[name]));
  const clause = (name: keyof Sections, noun = `${name} `): string =>
    differences(before[name], after[name], noun);
  return [
    clause("values", ""),
    limits.length > 0 ? `changed limits for ${limits.join(", ")}` : "",
    clause("lifecycle_post_start"),
    clause("lifecycle_pre_stop"),
    clause("tags", "tag "),
    clause("registry", "registry info "),
    clause("healthcheck", "healthcheck info for proc type "),
    clause("termination_grace_period"),
  ]
    .filter(Boolean)
    .map((text) => `${user} ${text}`)
    .join(" and ");
}

export function describeCounts(counts: Structure): string {
  return Object.entries(counts)
    .map(([type, count]) => `${type}=${count}`)
    .join(" ");
}

function differences(before: Record<string, unknown>, after: Record<string, unknown>, noun: string): string {
  const kept = Object.keys(after).filter((key) => Object.hasOwn(before, key));
  return Object.entries({
    added: Object.keys(after).filter((key) => !Object.hasOwn(before, key)),
    changed: kept.filter((key) => !isDeepStrictEqual(before[key], after[key])),
    deleted: Object.keys(before).filter((key) => !Object.hasOwn(after, key)),
  })
    .filter(([, keys]) => keys.length > 0)
    .map(([verb, keys]) => `${verb} ${noun}${keys.join(", ")}`)
    .join(", ");
}

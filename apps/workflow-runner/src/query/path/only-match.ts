import type { Json } from "../../data/json.js";

// States share data and never change it, so a list stays known wherever it is stored.
const listsOfOne = new WeakSet<Json[]>();

/** Tells the list that a filter or wildcard gave from a list that was in the data. */
export function asMatches(matches: Json[]): Json[] {
  if (matches.length === 1) listsOfOne.add(matches);
  return matches;
}

/** The match in a list of one match, and any other value as it is. */
export function onlyMatch(value: Json | undefined): Json | undefined {
  return Array.isArray(value) && listsOfOne.has(value) ? value[0] : value;
}

/** The same, only where the match is itself a list. */
export function onlyList(value: Json | undefined): Json | undefined {
  const match = onlyMatch(value);
  return Array.isArray(match) ? match : value;
}

/** The item of any list of one. Matches that a program has printed again are no longer known. */
export function onlyItem(value: Json | undefined): Json | undefined {
  return Array.isArray(value) && value.length === 1 ? value[0] : value;
}

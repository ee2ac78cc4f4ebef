// A filter or wildcard with one match gives a list on AWS, and the match itself in Floe. Which was meant
// shows in what is done with it, often several states later.
import type { JsonObject } from "../../data/json.js";
import type { Problem } from "../../fields/fields.js";
import { onlyItem, onlyList, onlyMatch } from "../../query/path/only-match.js";
import type { Path, Segment, Want } from "../../query/path/path.js";
import { givesMatches } from "../../query/path/select.js";
import { below, type Flow, Flows, type Key, type Spot, spotAt } from "./flows.js";
import { traceMachine } from "./states.js";

interface Use {
  want: Want;
  /** The path that gives the matches to that use. */
  reader?: Path;
  /** Where an item goes that is taken out of them. */
  item?: Flow["use"];
}

/** The matches are at `keys` below what is used. */
type Outcome = Omit<Use, "want"> & { use: Flow["use"]; keys?: Key[] };

type Follow = (starts: Outcome[]) => Use[];

// A use that the matches may never reach must not decide for their other uses.
const GUESSED: Partial<Record<Want, Want>> = { value: "scalar", list: "unknown", item: "unknown" };
// A loop can wrap its data again and again.
const MAX_KEYS = 32;
const MAX_STEPS = 20_000;
// Shared among the paths, so that the largest definition still loads in a moment.
const MAX_STEPS_IN_ALL = 200_000;

/** Marks the paths whose only match is meant as a value. Gives a note for each that could be meant either way. */
export function settleMatches(definition: JsonObject): Problem[] {
  const flows = new Flows();
  traceMachine(flows, definition, spotAt(), {});
  const paths = [...flows.byPath].filter(([path]) => givesMatches(path));
  const maxSteps = Math.min(MAX_STEPS, MAX_STEPS_IN_ALL / paths.length);
  const follow: Follow = (starts) => usesOf(starts, flows, maxSteps);
  // Whatever has no use for a list takes the match out of it, however it got there.
  for (const [path, { uses }] of flows.byPath) if (uses.includes("value")) path.unwrap = onlyMatch;
  return paths
    .filter(([path, { uses }]) => !settle(path, follow(uses.map((use) => ({ use, reader: path }))), follow))
    .map(([path, { field }]) => ({
      path: field,
      message: `with one match, ${path.text} gives a list as on AWS, where Floe gives the match itself`,
      hint: "if the match is meant, take item 0 of the list",
    }));
}

/** Whether only one reading can be meant. */
function settle(path: Path, uses: Use[], follow: Follow): boolean {
  const { asList, asValue } = readingsOf(uses);
  if (asList) return settleList(path, uses, follow) && !asValue;
  if (asValue) path.unwrap = onlyMatch;
  for (const { want, reader } of uses) if (reader && want === "scalar") reader.unwrap = onlyItem;
  const isDirect = uses.length > 0 && uses.every(({ want, reader }) => reader === path && want !== "unknown");
  return asValue || isDirect;
}

/** The match of `$.vms[?(@.name == 'web')].disks` may itself be the list that is wanted. Its items' uses tell. */
function settleList(path: Path, uses: Use[], follow: Follow): boolean {
  const items = readingsOf(follow(uses.flatMap(({ item }) => (item ? [{ use: item }] : []))));
  if (items.asValue && !items.asList) path.unwrap ??= onlyList;
  if (items.asValue !== items.asList) return true;
  const { segments } = path;
  const mayBeList = segments.at(-1)?.kind === "key" && segments.some(({ kind }) => kind === "filter");
  return !(mayBeList && uses.some(({ want }) => want === "list"));
}

function readingsOf(uses: Use[]): { asList: boolean; asValue: boolean } {
  const wants = new Set(uses.map(({ want }) => want));
  return { asList: wants.has("list") || wants.has("item"), asValue: wants.has("value") };
}

/** Follows matches wherever they are copied. */
function usesOf(starts: Outcome[], { byPoint }: Flows, maxSteps: number): Use[] {
  const uses: Use[] = [];
  const spots: (Spot & { isGuess: boolean })[] = [];
  const seen = new Map<object, Set<string>>();

  function take({ use, keys = [], reader, item }: Outcome, isGuess: boolean): void {
    if (typeof use === "string") {
      if (keys.length > 0) return;
      uses.push(isGuess ? { want: GUESSED[use] ?? use, reader } : { want: use, reader, item });
      return;
    }
    const { point, keys: place } = below(use, ...keys);
    const known = seen.get(point) ?? new Set();
    const id = JSON.stringify(place);
    // Where they surely are, a guess adds nothing.
    if (known.has(id) || (isGuess && known.has(`${id}?`)) || place.length > MAX_KEYS) return;
    seen.set(point, known.add(isGuess ? `${id}?` : id));
    spots.push({ point, keys: place, isGuess });
  }

  for (const start of starts) take(start, false);
  let steps = 0;
  for (const { point, keys, isGuess } of spots) {
    for (const flow of byPoint.get(point) ?? []) {
      // With uses unseen, neither reading is ruled out.
      if (++steps > maxSteps) return [{ want: "list" }, { want: "value" }];
      for (const outcome of outcomesOf(flow, keys)) take(outcome, isGuess || flow.isGuess === true);
    }
  }
  return uses;
}

/** What a flow does with matches that are at `place`. */
function outcomesOf({ from, segments, except, path, use }: Flow, place: Key[]): Outcome[] {
  if (!startsWith(place, from.keys)) return [];
  const inner = place.slice(from.keys.length);
  if (except?.some((gone) => startsWith(inner, gone))) return [];
  if (!segments.slice(0, inner.length).every((segment, index) => selects(segment, inner[index]))) return [];
  const isMatch = path !== undefined && givesMatches(path);
  const [step, next] = segments.slice(inner.length);
  if (step) return [{ use: wantOf(step), item: next ? wantOf(next) : isMatch ? "unknown" : use }];
  const keys = inner.slice(segments.length);
  if (!isMatch) return [{ use, keys, reader: path }];
  // What holds them is now a match itself, in a list or alone.
  return [{ use, keys: [null, ...keys] }, ...(keys.length > 0 ? [{ use, keys }] : [])];
}

function startsWith(keys: Key[], start: Key[]): boolean {
  return start.every((key, index) => keys[index] === key);
}

function selects(segment: Segment, key: Key | undefined): boolean {
  const isKey = (wanted: string | number): boolean =>
    typeof wanted === "string" || typeof key === "string"
      ? wanted === key
      : key === null || wanted < 0 || wanted === key;
  if (segment.kind === "key") return isKey(segment.key);
  if (segment.kind === "keys") return segment.keys.some(isKey);
  return segment.kind === "all" || (/slice|filter/.test(segment.kind) && typeof key !== "string");
}

/** What a step into the matches takes them for. */
function wantOf(step: Segment): Want {
  if (step.kind === "descend") return "unknown";
  if (step.kind === "key") return typeof step.key === "string" ? "value" : step.key > 0 ? "list" : "item";
  return step.kind === "keys" && typeof step.keys[0] === "string" ? "value" : "list";
}

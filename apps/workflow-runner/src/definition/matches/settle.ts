// A filter or wildcard with one match gives a list on AWS, and the match itself in Floe. Which was meant
// shows in what is done with it, often several states later.
import type { JsonObject } from "../../data/json.js";
import type { Path, Segment } from "../../query/path/parse.js";
import { givesMatches } from "../../query/path/select.js";
import type { Terms, Want } from "../../query/term.js";
import type { Problem } from "../fields.js";
import { below, type Flow, Flows, type Key, type Spot, spotAt } from "./flows.js";
import { traceMachine } from "./states.js";

/** `reader` is the path or the step of one that meets the matches, if there is one. */
type Use = { want: Want; reader?: Path | Segment };

/** The matches are at `keys` below what is used. */
type Outcome = { use: Flow["use"]; keys: Key[]; reader?: Use["reader"] };

// A use that the matches may never reach must not decide for their other uses.
const GUESSED: Partial<Record<Want, Want>> = { value: "scalar", list: "unknown", item: "unknown" };
// A loop can wrap its data again and again.
const MAX_KEYS = 32;
const MAX_SPOTS = 10_000;
// Shared among the paths, so that the largest definition still loads in a moment.
const MAX_SPOTS_IN_ALL = 200_000;

/** Marks the paths whose only match is meant as a value. Gives a note for each that could be meant either way. */
export function settleMatches(definition: JsonObject, terms: Terms): Problem[] {
  const flows = new Flows(terms);
  traceMachine(flows, definition, spotAt(), {});
  const notes: Problem[] = [];
  const paths = [...flows.byPath].filter(([path]) => givesMatches(path));
  const maxSpots = Math.min(MAX_SPOTS, MAX_SPOTS_IN_ALL / paths.length);
  for (const [path, { field, flows: own }] of paths) {
    if (settle(path, usesOf(own, flows, maxSpots))) continue;
    notes.push({
      path: field,
      message: `with one match, ${path.text} gives a list as on AWS, where Floe gives the match itself`,
      hint: "if the match is meant, take item 0 of the list",
    });
  }
  return notes;
}

/** Whether only one reading can be meant. */
function settle(path: Path, uses: Use[]): boolean {
  const wants = new Set(uses.map(({ want }) => want));
  const isList = wants.has("list") || wants.has("item");
  const isDirect = uses.length > 0 && uses.every(({ reader }) => reader === path);
  if (wants.has("value") && !isList) {
    path.unwraps = true;
    return true;
  }
  // The list stays, and whatever has no use for one takes the match out of it.
  for (const { want, reader } of uses)
    if (reader && (want === "value" || (want === "scalar" && !isList))) reader.unwraps = true;
  if (!isList) return isDirect && !wants.has("unknown");
  // The match of `$.vms[?(@.name == 'web')].disks` may itself be the list that is wanted.
  const mayHoldList =
    path.segments.at(-1)?.kind === "key" && path.segments.some(({ kind }) => kind === "filter");
  return !wants.has("value") && !(mayHoldList && wants.has("list"));
}

/** Follows a path's matches wherever they are copied. */
function usesOf(own: Flow[], { byPoint }: Flows, maxSpots: number): Use[] {
  const uses: Use[] = [];
  const spots: (Spot & { isGuess: boolean })[] = [];
  const seen = new Map<object, Set<string>>();

  function take({ use, keys, reader }: Outcome, isGuess: boolean): void {
    if (typeof use === "string") {
      if (keys.length === 0) uses.push({ want: (isGuess && GUESSED[use]) || use, reader });
      return;
    }
    const spot = { ...below(use, ...keys), isGuess };
    const known = seen.get(spot.point) ?? new Set();
    const id = JSON.stringify([isGuess, spot.keys]);
    if (known.has(id) || spot.keys.length > MAX_KEYS) return;
    seen.set(spot.point, known.add(id));
    spots.push(spot);
  }

  for (const { use, path } of own) take({ use, keys: [], reader: path }, false);
  for (const { point, keys, isGuess } of spots) {
    // With uses unseen, neither reading is ruled out.
    if (spots.length > maxSpots) return [...uses, { want: "list" }, { want: "value" }];
    for (const flow of byPoint.get(point) ?? [])
      for (const outcome of outcomesOf(flow, keys)) take(outcome, isGuess || flow.isGuess === true);
  }
  return uses;
}

/** What a flow does with matches that are at `place`. */
function outcomesOf({ from, segments, except, path, use }: Flow, place: Key[]): Outcome[] {
  const inner = place.slice(from.keys.length);
  if (!startsWith(place, from.keys) || except?.some((gone) => startsWith(inner, gone))) return [];
  if (!segments.slice(0, inner.length).every((segment, index) => selects(segment, inner[index]))) return [];
  const step = segments[inner.length];
  if (step) return [{ use: wantOf(step), keys: [], reader: step }];
  const keys = inner.slice(segments.length);
  if (!path || !givesMatches(path)) return [{ use, keys, reader: path }];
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
  if (step.kind === "key") return typeof step.key === "string" ? "value" : "item";
  return step.kind === "keys" && typeof step.keys[0] === "string" ? "value" : "list";
}

// What is nested in a status: a route's parents, a cluster's members, the result of a job.
import { at, conditionsIn, entriesOf, listAt, textAt } from "../fields.js";
import { BEHIND, conditionSigns, isStale } from "./conditions.js";
import { errorSigns } from "./errors.js";
import { replicaSigns } from "./replicas.js";
import type { Sign, Subject } from "./sign.js";
import { aspectSigns, NOT_NOW, stateSigns } from "./states.js";
import { hasWord } from "./tone.js";
import { wordList } from "./vocabulary.js";

/** Where Gateway API keeps the conditions that each controller or listener has of its own. */
const ATTACHMENTS = ["parents", "ancestors", "listeners"];
/** Fields that hold copies of other things, or that are read elsewhere. */
const NOT_PARTS = wordList(
  `conditions spec template provider labels annotations events ${ATTACHMENTS.join(" ")}`,
);
const MOST_LEVELS = 3;
const MOST_PARTS = 200;

export function attachmentSigns(status: unknown, subject: Subject): Sign[] {
  // Others use these names too, for parts that have no conditions.
  const parts = ATTACHMENTS.flatMap((name) => listAt(status, name)).filter((part) => at(part, "conditions"));
  const isBehind = (part: unknown): boolean =>
    conditionsIn(listAt(part, "conditions")).some((each) => isStale(each, subject));
  const upToDate = new Set(parts.filter((part) => !isBehind(part)).map(controllerOf));
  // A controller may leave its entry behind for a parent that the spec no longer names.
  const isLeftOver = (part: unknown): boolean =>
    isBehind(part) && controllerOf(part) !== "" && upToDate.has(controllerOf(part));
  return parts
    .filter((part) => !isLeftOver(part))
    .flatMap((part) => (listAt(part, "conditions").length > 0 ? conditionSigns(part, subject) : BEHIND));
}

function controllerOf(part: unknown): string {
  return textAt(part, "controllerName");
}

/** What the parts say. One that has a state of its own speaks for those inside it. */
export function partSigns(status: unknown, whole: Subject): Sign[] {
  const subject = { ...whole, isPart: true };
  const signs: Sign[] = [];
  let parts = partsOf(status);
  for (let level = 0; level < MOST_LEVELS; level++) {
    parts = parts.slice(0, MOST_PARTS).flatMap((part) => {
      const own = [...conditionSigns(part, subject), ...stateSigns(part, subject)];
      const isWell = own.length > 0 && own.every(({ meaning }) => meaning === "ready");
      signs.push(...own, ...(isWell ? [] : [...errorSigns(part), ...replicaSigns(part)]));
      if (own.length > 0) return [];
      signs.push(...aspectSigns(part, subject));
      return partsOf(part);
    });
  }
  // Only the whole can give up.
  return signs.map((sign) => ({ ...sign, isFinal: false }));
}

/** The health of what the operator runs, which it keeps apart from the progress of its own work. */
export function healthSigns(status: unknown, subject: Subject): Sign[] {
  const reporting = partsOf(status).filter((part) => textAt(part, "health"));
  return [at(status, "health"), ...reporting].flatMap((part) => stateSigns(part, subject));
}

function partsOf(holder: unknown): unknown[] {
  return entriesOf(holder)
    .filter(
      ([name, value]) => typeof value === "object" && !hasWord(name, NOT_PARTS) && !hasWord(name, NOT_NOW),
    )
    .map(([, value]) => value);
}

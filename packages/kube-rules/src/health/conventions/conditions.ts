import { conditionsIn, listAt, type StatusCondition } from "../fields.js";
import { UNOBSERVED } from "../verdict.js";
import { isSummary, meaningOf } from "./condition.js";
import type { Sign, Subject } from "./sign.js";
import { hasWord, toneOf } from "./tone.js";
import { FINAL } from "./vocabulary.js";

export const BEHIND: Sign = { meaning: "working", reason: "", message: "", fact: UNOBSERVED.state };
const INVALID_SPEC = /^(?:InvalidSpec|SpecInvalid)/i;

/** What the `conditions` of a status, or of a part of one, say. */
export function conditionSigns(holder: unknown, subject: Subject): Sign[] {
  const all = standing(conditionsIn(listAt(holder, "conditions")));
  const conditions = all.filter((each) => !isStale(each, subject));
  // Not every condition is written each time, so only the summary has to keep up.
  if (all.length > 0 && conditions.length === 0) return [BEHIND];
  const isBehind = all.some((each) => isSummary(each) && isStale(each, subject));
  const summaries = conditions.filter(isSummary);
  const isSummarised = summaries.some(({ holds }) => holds) && !summaries.some(isUnready);

  const signs = conditions.flatMap((condition): Sign | [] => {
    const meaning = meaningOf(condition, subject, isSummarised);
    if (!meaning) return [];
    const { type, holds, reason, message, since } = condition;
    const fact = `${type} is ${holds === undefined ? "Unknown" : holds ? "True" : "False"}`;
    const isFinal = meaning === "failed" && isGivenUp(condition, subject);
    const sumsUp = isSummary(condition) || type === "Degraded" || type.endsWith("ResourceSynced");
    return { meaning, reason, message, since, fact, isFinal, isSummary: sumsUp };
  });
  return isBehind ? [...signs, BEHIND] : signs;
}

export function isStale({ observedGeneration }: StatusCondition, { generation }: Subject): boolean {
  return (observedGeneration ?? generation) < generation;
}

function isUnready({ type, holds }: StatusCondition): boolean {
  return type === "Ready" && !holds;
}

function isGivenUp({ type, reason }: StatusCondition, { isTask }: Subject): boolean {
  if ([type, reason].some((text) => hasWord(text, FINAL) || INVALID_SPEC.test(text))) return true;
  return isTask && (type === "Failed" || (type === "Succeeded" && toneOf(reason) === "fault"));
}

/** Some operators append to their conditions, as to a log. Only the latest of a type stands. */
function standing(conditions: StatusCondition[]): StatusCondition[] {
  const inOrder = conditions.toSorted((a, b) => (a.since ?? 0) - (b.since ?? 0));
  const latest = [...new Map(inOrder.map((each) => [each.type, each])).values()];
  if (latest.length === conditions.length) return conditions.filter((each) => !isOvercome(each, conditions));
  // A log that never says "False" lists the states that the object has been in.
  const states = inOrder.filter(({ type }) => toneOf(type) !== "doubt");
  const isLog = new Set(states.map(({ type }) => type)).size < states.length;
  return isLog && states.every(({ holds }) => holds) ? states.slice(-1) : latest;
}

/** A failure that was never set to false, though the object has become ready since. */
function isOvercome({ type, since }: StatusCondition, conditions: StatusCondition[]): boolean {
  if (!since || (type !== "Failed" && type !== "Error")) return false;
  return conditions.some((each) => each.type === "Ready" && each.holds && (each.since ?? 0) > since);
}

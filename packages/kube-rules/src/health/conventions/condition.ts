// What one condition says. That depends on whether its type is something to have, to avoid, or to get through.
import type { StatusCondition } from "../fields.js";
import type { Meaning, Subject } from "./sign.js";
import { hasWord, type Tone, toneOf, toneOfMessage, wordsOf } from "./tone.js";
import { REFUSABLE, WORK, wordList } from "./vocabulary.js";

/** Types that stand for the whole object. */
const SUMMARIES = wordList("ready available healthy succeeded complete completed established programmed");
/** An object that is ready has still not taken its spec while one of these is false. */
const ESSENTIALS = wordList(`
  synced sync reconciled reconcile reconciliation accepted admitted resolved valid validated applied released
  installed healthy operation
`);
/** Types that are bad to have, though the word is harmless in a reason. */
const TROUBLES = wordList("recoverable fallback");
/** Types that only inform, whether true or false. */
const NOTICES = wordList("warning warnings deprecated deprecation advisory upgradeable disabled idle");

export function isSummary({ type }: StatusCondition): boolean {
  return SUMMARIES.has(type.toLowerCase());
}

/** `isSummarised`: a condition that stands for the whole object is true. */
export function meaningOf(
  condition: StatusCondition,
  subject: Subject,
  isSummarised: boolean,
): Meaning | undefined {
  const { type, holds } = condition;
  if (hasWord(type, NOTICES)) return undefined;
  const tone = toneOfType(type);
  if (tone === "fault") return holds ? ofFault(condition) : undefined;
  if (tone === "lack" || tone === "doubt") return holds && !isSummarised ? whyNot(condition) : undefined;
  if (tone === "rest") return holds && !isSummarised ? "unready" : undefined;
  if (isActivity(type) || (subject.isTask && type === "Running")) return ofActivity(condition, isSummarised);
  return ofGoal(condition, isSummarised);
}

function toneOfType(type: string): Tone | undefined {
  if (hasWord(type, TROUBLES)) return "fault";
  const tone = toneOf(type);
  // "FailureDomainsReady" is a goal.
  return tone === "fault" && toneOf(wordsOf(type).at(-1) ?? "") === "success" ? "success" : tone;
}

/** "Progressing" and "RollingUpdate", but not "PodScheduled" or "ScalingActive". */
function isActivity(type: string): boolean {
  return toneOf(type) === "work" && !/(?:ed|able)$/.test(wordsOf(type).at(-1) ?? "") && hasWord(type, WORK);
}

function ofFault({ reason, severity }: StatusCondition): Meaning | undefined {
  if (severity === "info" || severity === "warning") return undefined;
  // Some are "Degraded" because they are "Deploying".
  return toneOf(reason) === "work" && /ing\b/.test(reason) ? "troubled" : "failed";
}

function ofActivity({ holds, reason, message }: StatusCondition, isSummarised: boolean): Meaning | undefined {
  const tone = toneOf(reason);
  if (tone === "fault") return holds ? "troubled" : "failed";
  // A Deployment's Progressing stays true once it is done, and many operators copy that.
  const isOver = tone === "success" || (isSummarised && !tone && toneOfMessage(message) === "success");
  return holds && !isOver ? "working" : undefined;
}

function ofGoal(condition: StatusCondition, isSummarised: boolean): Meaning | undefined {
  const { type, holds, reason, severity } = condition;
  const isFault = toneOf(reason) === "fault";
  // "Complete" may only mean that it is over.
  if (holds) return isFault && type.startsWith("Complete") ? "failed" : "ready";
  if (isSummarised && !isSummary(condition)) {
    const counts = holds === false && hasWord(type, ESSENTIALS) && (severity === "" || severity === "error");
    const meaning = counts ? whyNot(condition) : undefined;
    return meaning === "unready" ? undefined : meaning;
  }
  // Of a type that is not known to be a goal, false may be the good answer.
  const mayBeGoal = /(?:ed|able)$/.test(type) && Boolean(reason || condition.message);
  const isGoal = toneOf(type) === "success" || hasWord(type, ESSENTIALS) || mayBeGoal;
  if (holds === undefined) return isFault ? "failed" : isGoal ? "working" : undefined;
  const meaning = whyNot(condition);
  if (meaning === "unready" && isVerdict(condition)) return "troubled";
  return isGoal || meaning === "failed" ? meaning : undefined;
}

/** Such a condition is unknown until it is decided, so a bare false is a no. */
function isVerdict({ type, reason }: StatusCondition): boolean {
  return !reason && (type === "Succeeded" || REFUSABLE.has(type.toLowerCase()));
}

/** Whether a goal is unmet because something failed, or because it takes time. */
function whyNot({ reason, message, severity }: StatusCondition): Meaning {
  if (severity === "error") return "failed";
  if (severity === "info") return "working";
  // A reason may name the step that the message says has failed.
  if (/^(?:failed|error)\b/i.test(message)) return "failed";
  const tones = [toneOf(reason), toneOfMessage(message)];
  for (const tone of tones) {
    if (tone === "fault") return "failed";
    if (tone === "work") return "working";
  }
  if (tones.includes("doubt")) return "troubled";
  const isBenign = tones.includes("lack") || tones.includes("rest") || tones[0] === "success";
  return isBenign || !(reason || message) ? "unready" : "troubled";
}

// Phases and other fields that hold a word or a flag.
import { entriesOf, statementIn, textAt, truthOf } from "../fields.js";
import type { Statement } from "../verdict.js";
import type { Meaning, Sign, Subject } from "./sign.js";
import { hasWord, type Tone, toneOf, toneOfMessage, wordsOf } from "./tone.js";
import { FINAL, wordList } from "./vocabulary.js";

/** A field of this name tells of the whole object. One whose name only ends so tells of an aspect. */
const STATE_FIELDS = wordList("phase state status health result outcome compliant");
/** The last word of a field that explains a state. */
const EXPLANATIONS = wordList("message msg reason description details detail");
/** The first word of a field that tells of another time. */
export const NOT_NOW = wordList("last previous prev old history desired target expected next");
/** A task that is in one of these states has not ended. */
const UNDER_WAY = wordList("running active created accepted");
const ABSENT = wordList("missing absent notfound");
const READY_FLAGS = wordList("ready readytouse available healthy attached");
const VERDICT_FLAGS = wordList("success successful succeeded pass passed valid");

const MEANINGS: Record<Tone, Meaning> = {
  fault: "failed",
  work: "working",
  doubt: "troubled",
  lack: "unready",
  rest: "unready",
  success: "ready",
};

/** What `phase`, `state`, `ready` and the like say. */
export function stateSigns(holder: unknown, subject: Subject): Sign[] {
  return entriesOf(holder).flatMap(([name, value]) => {
    const key = name.toLowerCase();
    const flag = truthOf(value);
    if (flag === undefined) return STATE_FIELDS.has(key) ? wordSign(holder, name, subject) : [];
    const meaning = meaningOfFlag(key, flag, explanationIn(holder));
    return meaning ? { ...explanationIn(holder), meaning, fact: `${name} is ${flag}`, isSummary: true } : [];
  });
}

/** What `updateStatus`, `deploymentState` and the like say. */
export function aspectSigns(holder: unknown, subject: Subject): Sign[] {
  return entriesOf(holder).flatMap(([name]) => {
    const [first = "", ...rest] = wordsOf(name);
    const isAspect = STATE_FIELDS.has(rest.at(-1) ?? "") && !NOT_NOW.has(first);
    // An aspect may be missing by design.
    return isAspect && !hasWord(textAt(holder, name), ABSENT)
      ? wordSign(holder, name, { ...subject, isPart: true })
      : [];
  });
}

function meaningOfFlag(key: string, flag: boolean, { message }: Statement): Meaning | undefined {
  const isAmiss = ["fault", "doubt"].includes(toneOfMessage(message) ?? "");
  if (READY_FLAGS.has(key)) return flag ? "ready" : isAmiss ? "troubled" : "unready";
  if (VERDICT_FLAGS.has(key)) return flag ? "ready" : "troubled";
  return flag && (key === "failed" || key === "error") ? "failed" : undefined;
}

function wordSign(holder: unknown, name: string, subject: Subject): Sign[] {
  const { isTask } = subject;
  const value = textAt(holder, name);
  const isSentence = value.split(" ", 4).length > 3;
  const tone = isSentence ? toneOfMessage(value) : toneOf(value);
  if (!tone) return [];
  if (tone === "rest" && subject.isPart) return [];
  const meaning = isTask && tone === "success" && hasWord(value, UNDER_WAY) ? "working" : MEANINGS[tone];
  const { reason, message, since } = explanationIn(holder);
  const hasEnded = isTask && /^(?:failed|error)$/i.test(value);
  const isFinal =
    meaning === "failed" && !isSentence && (hasEnded || hasWord(value, FINAL) || value === "Invalid");
  return [
    {
      meaning,
      reason,
      message: message || (isSentence ? value : ""),
      since,
      fact: `${name} is ${value}`,
      isFinal: isFinal && !subject.isPart,
      isSummary: true,
    },
  ];
}

export function explanationIn(holder: unknown): Statement {
  const said = statementIn(holder);
  if (said.message) return said;
  const [message = ""] = entriesOf(holder).flatMap(([name, value]) => {
    const isExplanation = name !== "reason" && EXPLANATIONS.has(wordsOf(name).at(-1) ?? "");
    return (isExplanation && textAt(value)) || [];
  });
  return { ...said, message };
}

import { entriesOf, listAt, statementIn, textAt } from "../fields.js";
import type { Sign } from "./sign.js";
import { hasWord, toneOfMessage, wordsOf } from "./tone.js";
import { wordList } from "./vocabulary.js";

const ERRORS = wordList("error errors err failure failures");
/** What may follow in the field's name. `errorCount` and `failurePolicy` hold no error. */
const TEXTS = wordList("message messages msg reason text description details");
const PAST = wordList("last previous");
const NOTHING = /^(?:none|null|nil|<nil>|false|n\/a|ok|\d*)$/i;

/** What `error`, `errorMessage`, `validationErrors` and the like say. */
export function errorSigns(holder: unknown): Sign[] {
  return entriesOf(holder).flatMap(([name, value]): Sign | [] => {
    const last = wordsOf(name).findLast((word) => !TEXTS.has(word)) ?? "";
    if (!ERRORS.has(last)) return [];
    const error = listAt(value)[0] ?? value;
    const said = statementIn(error);
    const text = textAt(error) || said.message || textAt(error, "error");
    if (NOTHING.test(text)) return [];
    const isReason = name.endsWith("Reason");
    return {
      // What went wrong last time may be over.
      meaning: hasWord(name, PAST) ? "troubled" : "failed",
      reason: isReason ? text : said.reason || textAt(holder, name.replace(/(?:Message)?$/, "Reason")),
      message: isReason ? "" : text,
      fact: `${name} is set`,
      // Cluster API keeps this field for what it will not retry.
      isFinal: name === "failureReason",
    };
  });
}

/** For a status that has words, and nothing to say how they are meant. */
export function messageSigns(holder: unknown): Sign[] {
  const said = statementIn(holder);
  const tones = [said.reason, said.message].map(toneOfMessage);
  const isFault = tones.includes("fault") || tones[0] === "doubt";
  return isFault ? [{ ...said, meaning: "troubled", fact: "it has failed" }] : [];
}

import type { Reader } from "../../reader.js";
import { at, conditionsOf, generationOf, numberAt, textAt } from "../fields.js";
import { type Health, pending, progressIn, ready, reported, UNOBSERVED } from "../verdict.js";
import { conditionSigns } from "./conditions.js";
import { errorSigns, messageSigns } from "./errors.js";
import { attachmentSigns, healthSigns, partSigns } from "./parts.js";
import { replicaSigns } from "./replicas.js";
import { isFailure, type Sign, type Subject, weightiest } from "./sign.js";
import { aspectSigns, stateSigns } from "./states.js";
import { wordsOf } from "./tone.js";
import { TASK_KINDS } from "./vocabulary.js";

/** How an object stands, by the conventions that operators follow. */
export function byConventions(object: object, reader: Reader): Health {
  const kind = textAt(object, "kind");
  const isPaused = ["paused", "suspend"].some((name) => at(object, "spec", name) === true);
  const waiting = (state: string): Health => pending(isPaused ? `${state}; it is paused` : state);
  if (isBehind(object)) return waiting(UNOBSERVED.state);

  const isTask = TASK_KINDS.has(wordsOf(kind).at(-1) ?? "") && !/^(?:Cron|Scheduled|Scaled)/.test(kind);
  const signs = signsOf(object, { generation: generationOf(object), isTask });
  const sign = weightiest(signs);
  if (!sign) return ready("exists");
  if (sign.meaning === "ready") return ready();
  if (!isFailure(sign)) return waiting(progressIn(sign, sign.fact));
  // A phase may decide, and a condition say why.
  const telling = sign.message ? sign : (signs.find((each) => isFailure(each) && each.message) ?? sign);
  const isFinal = signs.some((each) => each.isFinal);
  return reported(reader, telling, `the ${kind || "object"}'s ${sign.fact}`, isFinal);
}

function signsOf(object: object, subject: Subject): Sign[] {
  const status = at(object, "status");
  const states = stateSigns(status, subject);
  // Beside a phase that says all is well, a lesser goal that is merely unmet is one that does not apply.
  const isSaidReady = weightiest(states)?.meaning === "ready";
  const applies = ({ meaning, isSummary }: Sign): boolean =>
    !isSaidReady || meaning !== "unready" || isSummary === true;
  const stated = [
    ...conditionSigns(status, subject).filter(applies),
    ...attachmentSigns(status, subject),
    ...states,
    ...healthSigns(status, subject),
  ];
  const counts = replicaSigns(status, at(object, "spec"));
  const [errors, aspects] = [errorSigns(status), aspectSigns(status, subject)];
  if (weightiest(stated)?.meaning === "ready") {
    // Such fields are often left as they were once the object has recovered, so a better source overrules them.
    const lesser = [
      ...(stated.some(({ isSummary }) => isSummary) ? [] : errors),
      ...(at(status, "conditions") ? [] : aspects),
    ];
    return [...stated, ...counts, ...lesser.filter(({ meaning }) => meaning === "failed")];
  }
  const own = [...stated, ...counts, ...errors, ...aspects];
  // While the whole is at work, a part that failed may be tried again.
  if (stated.length > 0 && !own.some(isFailure)) return own;
  const all = [...own, ...partSigns(status, subject)];
  return all.length > 0 ? all : messageSigns(status);
}

/** Some operators move `observedGeneration` only on success, and date each condition instead. */
function isBehind(object: object): boolean {
  const generation = generationOf(object);
  return (
    generation > 0 &&
    (numberAt(object, "status", "observedGeneration") ?? generation) < generation &&
    !conditionsOf(object).some(({ observedGeneration }) => observedGeneration === generation)
  );
}

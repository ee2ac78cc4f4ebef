import { NOT_NOW } from "../health/conventions/states.js";
import { hasWord, toneOf, toneOfMessage } from "../health/conventions/tone.js";
import { conditionsIn, entriesOf, listAt, statementIn, textAt } from "../health/fields.js";
import type { Statement } from "../health/verdict.js";

const STATE_FIELDS = ["phase", "state", "status", "result"];
const MAX_DEPTH = 4;

/**
 * What some part of a status says has failed, though that does not make the whole object fail. A wait ignores
 * this. In a paste it is most likely what was to be shown.
 */
export function lesserFailureIn(holder: unknown, depth = 0): Statement | undefined {
  const condition = conditionsIn(listAt(holder, "conditions")).find(({ type, holds, reason, message }) => {
    // Argo CD's conditions have no status: they are there only while they hold.
    if (toneOf(type) === "fault") return message && holds === undefined;
    return message && holds === false && [toneOf(reason), toneOfMessage(message)].includes("fault");
  });
  if (condition) return { ...condition, reason: condition.reason || condition.type };
  const said = statementIn(holder);
  if (said.message && STATE_FIELDS.some((name) => toneOf(textAt(holder, name)) === "fault")) return said;
  for (const [name, part] of depth < MAX_DEPTH ? entriesOf(holder) : []) {
    const found = typeof part === "object" && !hasWord(name, NOT_NOW) && lesserFailureIn(part, depth + 1);
    if (found) return found;
  }
  return undefined;
}

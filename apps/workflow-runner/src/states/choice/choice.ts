import type { Json } from "../../data/json.js";
import { chain, type MaybePromise } from "../../data/maybe-promise.js";
import type { State, Step } from "../../engine/machine.js";
import type { Scope } from "../../engine/scope.js";
import { StateError } from "../../failures/state-error.js";
import type { Fields } from "../../fields/fields.js";
import { BOOLEAN } from "../../fields/kinds.js";
import type { Query } from "../../query/query.js";
import { loadExit, loadInput, loadOutput, loadTarget } from "../flow.js";
import { loadSetting } from "../setting.js";
import type { Site } from "../site.js";
import { loadRule } from "./rule.js";

export function loadChoice(fields: Fields, site: Site): State {
  const input = loadInput(fields, site);
  const stateOutput = loadOutput(fields, site);
  const choices = fields.someObjects("Choices", (rule) => {
    const test = site.jsonata ? loadCondition(rule, site) : loadRule(rule);
    const output = site.jsonata ? loadOutput(rule, site) : stateOutput;
    return { test, leave: loadExit(rule, site, output, loadTarget(rule, site, "Next")) };
  });
  const fallback = fields.has("Default") ? loadTarget(fields, site, "Default") : undefined;
  const leaveByDefault = loadExit(fields, site, stateOutput, fallback);

  function choose(data: Json, scope: Scope, from: number): MaybePromise<Step> {
    for (let index = from, choice = choices[index]; choice; choice = choices[++index]) {
      const { test, leave } = choice;
      const holds = test(data, scope);
      if (holds === false) continue;
      return chain(holds, (settled) => (settled ? leave(data, scope) : choose(data, scope, index + 1)));
    }
    if (fallback !== undefined) return leaveByDefault(data, scope);
    throw StateError.of("States.NoChoiceMatched", `no rule of "${site.name}" matched, and it has no Default`);
  }
  return (raw, scope) => choose(input(raw, scope), scope, 0);
}

function loadCondition(rule: Fields, site: Site): Query<boolean> {
  if (!rule.has("Condition")) rule.reject(["Condition"], "is required in a JSONata state");
  return loadSetting(rule, site, "Condition", BOOLEAN) ?? (() => false);
}

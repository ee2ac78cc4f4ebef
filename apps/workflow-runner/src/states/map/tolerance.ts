import type { Json } from "../../data/json.js";
import type { OnFailure } from "../../engine/children.js";
import type { Scope } from "../../engine/scope.js";
import { StateError } from "../../failures/state-error.js";
import type { Fields } from "../../fields/fields.js";
import { integerIn, numberIn } from "../../fields/kinds.js";
import { loadSetting } from "../setting.js";
import type { Site } from "../site.js";
import type { Batch } from "./batches.js";

const FAILURES_KEPT = 10;

/** Decides, for one run of a Map, when its items have failed too often. Without a limit, the first failure is the Map's. */
export function loadTolerance(
  fields: Fields,
  site: Site,
  distributed: boolean,
): (batches: Batch[], data: Json, scope: Scope) => Promise<OnFailure | undefined> {
  const count = loadSetting(fields, site, "ToleratedFailureCount", integerIn(0));
  const percentage = loadSetting(fields, site, "ToleratedFailurePercentage", numberIn(0, 100));

  return async (batches, data, scope) => {
    if (!distributed && !count && !percentage) return undefined;
    const total = batches.reduce((sum, { items }) => sum + items, 0);
    const byCount = (await count?.(data, scope)) ?? (percentage ? Infinity : 0);
    const byShare = (((await percentage?.(data, scope)) ?? 100) * total) / 100;
    // The margin is for fractions such as 1.1% of 1,000, which come out just beside the whole number.
    const tolerated = Math.min(byCount, Math.floor(byShare + 1e-9));
    const errors: StateError[] = [];
    let failed = 0;

    return (error, index) => {
      failed += batches[index]?.items ?? 1;
      if (errors.length < FAILURES_KEPT) errors.push(error);
      if (failed <= tolerated) return undefined;
      const message = `${failed} of ${total} items failed, more than the ${tolerated} tolerated`;
      const evidence = errors.length === 1 ? { cause: error } : { errors };
      return StateError.of("States.ExceedToleratedFailureThreshold", message, evidence);
    };
  };
}

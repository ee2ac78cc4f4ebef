import type { Json } from "../../data/json.js";
import { integerIn, numberIn } from "../../fields/kinds.js";
import type { Fields } from "../../fields/fields.js";
import type { Site } from "../site.js";
import type { Scope } from "../../engine/scope.js";
import { StateError } from "../../failures/state-error.js";
import { loadSetting } from "../setting.js";
import type { Batch } from "./batches.js";

type Judge = (error: StateError, batch: Batch) => StateError | undefined;

const FAILURES_KEPT = 10;

/** Decides, for one run of a Map, when its items have failed too often. With no judge, the first failure is the Map's. */
export function loadTolerance(
  fields: Fields,
  site: Site,
  distributed: boolean,
): (total: number, data: Json, scope: Scope) => Promise<Judge | undefined> {
  const count = loadSetting(fields, site, "ToleratedFailureCount", integerIn(0));
  const percentage = loadSetting(fields, site, "ToleratedFailurePercentage", numberIn(0, 100));

  return async (total, data, scope) => {
    if (!distributed && !count && !percentage) return undefined;
    const byCount = (await count?.(data, scope)) ?? (percentage ? Infinity : 0);
    const byShare = (((await percentage?.(data, scope)) ?? 100) * total) / 100;
    // The margin is for fractions such as 1.1% of 1,000, which come out just beside the whole number.
    const tolerated = Math.min(byCount, Math.floor(byShare + 1e-9));
    const errors: StateError[] = [];
    let failed = 0;

    return (error, batch) => {
      failed += batch.items;
      if (errors.length < FAILURES_KEPT) errors.push(error);
      if (failed <= tolerated) return undefined;
      const message = `${failed} of ${total} items failed, more than the ${tolerated} tolerated`;
      const evidence = errors.length === 1 ? { cause: error } : { errors };
      return new StateError("States.ExceedToleratedFailureThreshold", message, evidence);
    };
  };
}

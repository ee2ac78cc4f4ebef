import { pause } from "@failform/runtime/timers";
import { afterCatch, afterSuccess } from "../engine/caught.js";
import type { State, Step } from "../engine/machine.js";
import type { Scope } from "../engine/scope.js";
import { StateError } from "../failures/state-error.js";
import { errorOutputOf } from "../failures/to-states-language.js";
import type { Fields } from "../fields/fields.js";
import { integerIn, numberIn, oneOf, orDigits } from "../fields/kinds.js";
import { loadResultPath } from "../query/path/write.js";
import { loadErrorEquals } from "./error-names.js";
import { loadExit, loadOutput, loadTarget } from "./flow.js";
import type { Site } from "./site.js";

interface Retrier {
  matches(error: StateError): boolean;
  /** Before retry number `count`, from 1. Nothing when the retries are spent. */
  delaySeconds(count: number): number | undefined;
}

interface Catcher {
  matches(error: StateError): boolean;
  handle(error: StateError, scope: Scope): Promise<Step>;
}

/** Gives a state its Retry and Catch. */
export function withRecovery(fields: Fields, site: Site, attempt: State): State {
  const retriers = fields.objects("Retry", loadRetrier);
  const catchers = fields.objects("Catch", (catcher, isLast) => loadCatcher(catcher, site, isLast));

  return async (raw, scope) => {
    const retries = new Map<Retrier, number>();
    let attempts = 0;
    for (;;) {
      try {
        const step = await attempt(raw, scope);
        scope.caught &&= afterSuccess(scope.caught, site.name, site.graph.isOnNormalPath(site.name));
        return step;
      } catch (thrown) {
        const error = scope.toStateError(thrown);
        attempts += error.attempts;
        error.attempts = attempts;
        if (scope.signal.aborted) throw error;

        const retrier = retriers.find(({ matches }) => matches(error));
        if (retrier) retries.set(retrier, (retries.get(retrier) ?? 0) + 1);
        const delaySeconds = retrier?.delaySeconds(retries.get(retrier) ?? 1);
        if (delaySeconds !== undefined) {
          await backOff(error, delaySeconds, scope);
          continue;
        }
        const catcher = catchers.find(({ matches }) => matches(error));
        if (!catcher) throw error;
        return catcher.handle(error, scope);
      }
    }
  };
}

async function backOff(error: StateError, delaySeconds: number, scope: Scope): Promise<void> {
  const { run, signal } = scope;
  run.emit(() => ({ type: "StateRetrying", ...scope.place, error: run.envelopeOf(error), delaySeconds }));
  await pause(delaySeconds * 1000, signal);
  if (signal.aborted)
    throw Object.assign(StateError.stopped(signal, { cause: error }), { attempts: error.attempts });
  scope.visit.retryCount++;
}

function loadRetrier(fields: Fields, isLast: boolean): Retrier {
  const matches = loadErrorEquals(fields, isLast);
  const interval = fields.optional("IntervalSeconds", orDigits(numberIn(0))) ?? 1;
  if (!Number.isInteger(interval) || interval === 0)
    fields.warn(["IntervalSeconds"], "must be a whole number, 1 or more");
  const maxAttempts = fields.optional("MaxAttempts", orDigits(integerIn(0))) ?? 3;
  const rate = fields.optional("BackoffRate", orDigits(numberIn(1))) ?? 2;
  const longest = fields.optional("MaxDelaySeconds", orDigits(integerIn(1))) ?? Infinity;
  const jitter = fields.optional("JitterStrategy", oneOf("FULL", "NONE")) === "FULL";
  return {
    matches,
    delaySeconds(count) {
      const delay = interval && Math.min(interval * rate ** (count - 1), longest);
      return count > maxAttempts ? undefined : delay * (jitter ? Math.random() : 1);
    },
  };
}

function loadCatcher(fields: Fields, site: Site, isLast: boolean): Catcher {
  const matches = loadErrorEquals(fields, isLast);
  const output = site.jsonata ? loadOutput(fields, site, "errorOutput") : loadResultPath(fields);
  const exit = loadExit(fields, site, output, loadTarget(fields, site, "Next", true), "errorOutput");
  return {
    matches,
    async handle(error, scope) {
      scope.caught = afterCatch(scope.caught, error, site.name);
      return { ...(await exit(errorOutputOf(error), scope)), caught: error };
    },
  };
}

import type { Json } from "../data/json.js";
import type { Maybe } from "../data/maybe-promise.js";
import type { Scope } from "./scope.js";
import { StateError, stopped } from "../failures/state-error.js";
import { stoppable } from "./stoppable.js";

export interface Plan<T> {
  concurrency: number;
  start(child: T, index: number, signal: AbortSignal): Maybe<Json>;
  /** Returns the error that ends them all, or nothing to go on. By default the first failure does. */
  judge?(error: StateError, child: T): StateError | undefined;
}

/** Runs a Parallel's branches or a Map's items. After a failure it stops the rest, and waits for their cleanup. */
export function runChildren<T>(
  scope: Scope,
  children: T[],
  { concurrency, start, judge }: Plan<T>,
): Promise<Json[]> {
  return stoppable(scope.signal, async (controller) => {
    const { signal } = controller;
    const results = children.map((): Json => null);
    const queue = children.entries();
    let started = 0;
    let failure: StateError | undefined;

    function fail(error: StateError, child: T, index: number): void {
      results[index] = error.toOutput();
      failure ??= judge && !signal.aborted ? judge(error, child) : error;
      if (failure && !signal.aborted)
        controller.abort(new StateError("BranchStopped", `stopped because ${error.place?.path} failed`));
    }

    async function work(): Promise<void> {
      for (const [index, child] of queue) {
        if (signal.aborted) return;
        started++;
        try {
          const result = start(child, index, signal);
          results[index] = result instanceof Promise ? await result : result;
        } catch (thrown) {
          fail(scope.blame(thrown), child, index);
        }
      }
    }

    // A worker goes on to the next child until one has to wait, so quick children share one.
    const workers: Promise<void>[] = [];
    while (started < children.length && !signal.aborted && workers.length < concurrency) workers.push(work());
    await Promise.all(workers);
    if (failure) throw failure;
    if (signal.aborted) throw stopped(signal);
    return results;
  });
}

import { sanitize } from "@failform/error-envelope/text";
import type { Json, JsonObject } from "../data/json.js";
import type { Task } from "./task.js";
import type { Scope } from "./scope.js";
import { StateError, stopped } from "../failures/state-error.js";
import { after, stoppable } from "./stoppable.js";

export interface Attempt {
  resource: string;
  input: Json;
  credentials: JsonObject | undefined;
  timeoutSeconds: number | undefined;
  heartbeatSeconds: number | undefined;
}

/** Calls a Task's resource once, within its time limits, and then removes what it made. */
export function runAttempt(scope: Scope, attempt: Attempt): Promise<Json | undefined> {
  const { run, place } = scope;
  const { resource, input, credentials } = attempt;
  return stoppable(scope.signal, async (controller) => {
    const { signal } = controller;
    const cleanups: (() => Promise<unknown>)[] = [];
    const limits = startLimits(attempt, run.settings.taskTimeoutMs, controller);
    const clean = (text: string): string => sanitize(text, run.confidential.values);
    const task: Task = {
      resource,
      input,
      credentials,
      signal,
      state: place.state,
      executionId: run.id,
      stateInput: scope.visit.input,
      secrets: run.secrets,
      confidential: run.confidential,
      heartbeatSeconds: attempt.heartbeatSeconds,
      heartbeat: limits.heartbeat,
      defer: (cleanup) => cleanups.push(cleanup),
      waiting: (text) => run.emit(() => ({ type: "TaskWaiting", ...place, message: clean(text) })),
      log: (level, text) => run.emit(() => ({ type: "Log", ...place, level, message: clean(text) })),
    };

    try {
      if (signal.aborted) throw stopped(signal);
      return await run.settings.resources.call(task);
    } catch (thrown) {
      throw signal.aborted
        ? stopped(signal, thrown instanceof StateError ? thrown.evidence : undefined)
        : thrown;
    } finally {
      limits.end();
      // All at once, so that a secret does not wait for a pod that is slow to stop.
      await Promise.all(
        cleanups.map((cleanup) => cleanup().catch((error: unknown) => run.leftovers.push(error))),
      );
    }
  });
}

function startLimits(
  { timeoutSeconds, heartbeatSeconds }: Attempt,
  defaultMs: number,
  controller: AbortController,
): { heartbeat(): void; end(): void } {
  const seconds = timeoutSeconds ?? defaultMs / 1000;
  const hint = timeoutSeconds ? undefined : "give the Task a TimeoutSeconds, or raise --task-timeout";
  const cancelTimeout = after(seconds * 1000, () =>
    controller.abort(
      new StateError("States.Timeout", `the task did not finish within ${seconds} s`, { hint }),
    ),
  );

  let cancelHeartbeat: (() => void) | undefined;
  let ended = false;
  function heartbeat(): void {
    if (heartbeatSeconds === undefined || ended) return;
    cancelHeartbeat?.();
    cancelHeartbeat = after(heartbeatSeconds * 1000, () => {
      const error = new StateError(
        "States.Timeout",
        `the task gave no sign of life for ${heartbeatSeconds} s`,
      );
      controller.abort(Object.assign(error, { alias: "States.HeartbeatTimeout" }));
    });
  }
  heartbeat();

  function end(): void {
    ended = true;
    cancelTimeout();
    cancelHeartbeat?.();
  }
  return { heartbeat, end };
}

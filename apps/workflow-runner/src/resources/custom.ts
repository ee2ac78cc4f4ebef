import { toEnvelope } from "@failform/error-envelope";
import { type Json, toJson } from "../data/json.js";
import { StateError } from "../failures/state-error.js";
import { after } from "../engine/stoppable.js";
import type { Task, TaskCall } from "../engine/task.js";

/**
 * Does a Task's work. What it returns is the result; `undefined` passes the state's input through. It fails
 * by throwing an error, whose name and message become Error and Cause, or `{Error, Cause}` itself.
 */
export type Resource = (call: TaskCall) => unknown;

// Time to clean up after an abort. One that ignores its signal must not hold the workflow.
const GRACE_MS = 2000;

export async function callCustom(resource: Resource, task: Task): Promise<Json | undefined> {
  const { signal, state, executionId, heartbeat } = task;
  const { input, credentials } = structuredClone({ input: task.input, credentials: task.credentials });
  let giveUp = (): void => {};
  let cancel = (): void => {};
  const abandoned = new Promise<void>((resolve) => {
    giveUp = () => {
      cancel = after(GRACE_MS, resolve);
    };
  });
  signal.addEventListener("abort", giveUp);

  try {
    const call = { resource: task.resource, input, credentials, state, executionId, signal, heartbeat };
    const result = await Promise.race([resource(call), abandoned]);
    signal.throwIfAborted();
    return result === undefined ? undefined : toJson(result);
  } catch (thrown) {
    throw signal.aborted ? thrown : toStateError(thrown, task);
  } finally {
    signal.removeEventListener("abort", giveUp);
    cancel();
  }
}

function toStateError(thrown: unknown, { secrets }: Task): StateError {
  const { error, cause, evidence } = StateError.from(toEnvelope(thrown, { secrets: secrets.values }));
  // The envelope's message may be cut or masked, and the workflow gets it whole.
  const { message, Cause }: { message?: unknown; Cause?: unknown } = Object(thrown);
  const whole = [message, Cause, thrown].find((text) => typeof text === "string" && text !== "");
  return new StateError(
    error === "NonError" ? "States.TaskFailed" : error,
    typeof whole === "string" ? whole : cause,
    evidence,
  );
}

import type { Secrets } from "../credentials/secrets.js";
import type { Json, JsonObject } from "../data/json.js";

/** One attempt of a Task, as a resource sees it. */
export interface TaskCall {
  /** The Task's whole `Resource`. */
  resource: string;
  /** After InputPath and Parameters, or Arguments. */
  input: Json;
  /** What the Task's `Credentials` gave, if anything. */
  credentials: JsonObject | undefined;
  /** The Task's name. */
  state: string;
  /** `$$.Execution.Id`. */
  executionId: string;
  /** Aborts on a timeout, a failed sibling branch, or the caller's own signal. */
  signal: AbortSignal;
  /** Restarts the Task's HeartbeatSeconds. */
  heartbeat(): void;
}

/** What the built-in resources see beside that. */
export interface Task extends TaskCall {
  stateInput: Json;
  /** What to mask in a failure's Cause. */
  secrets: Secrets;
  /** What to keep off command lines and out of a pod's spec. */
  confidential: Secrets;
  heartbeatSeconds: number | undefined;
  /** Runs after the attempt, however it ended. It must end by itself. */
  defer(cleanup: () => Promise<unknown>): void;
  /** Says why the work has not started yet. */
  waiting(reason: string): void;
  log(level: string, message: string): void;
}

/**
 * Gives the result, or nothing to pass the state's input through, and throws a `StateError`. When the
 * signal aborts it ends promptly, and the evidence of what it throws goes into the timeout.
 */
export type CallResource = (task: Task) => Promise<Json | undefined>;

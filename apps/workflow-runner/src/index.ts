import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { loadWorkflow } from "./definition/load.js";
import { byField, refusal } from "./failures/from-problems.js";
import { execute, prepare, type RunOptions, type WorkflowResult } from "./execution.js";

export type { Json } from "./data/json.js";
export type { WorkflowEvent } from "./engine/events.js";
export type { Resource } from "./resources/custom.js";
export type { TaskCall } from "./engine/task.js";
export type { RunOptions, WorkflowResult };

/** Runs a States Language definition. Never rejects: every way to fail is an envelope in `error`. */
export async function runWorkflow(definition: unknown, options: RunOptions = {}): Promise<WorkflowResult> {
  try {
    const workflow = loadWorkflow(definition);
    return await execute(workflow, prepare(workflow, options, byField), byField, options.signal);
  } catch (refused) {
    return { status: "failed", output: null, error: toEnvelope(refused, { stack: false }) };
  }
}

/** Every problem of a definition as one `InvalidWorkflow` envelope, or null when it has none. */
export function validateWorkflow(definition: unknown): Envelope | null {
  const failure = refusal("InvalidWorkflow", loadWorkflow(definition).problems, byField);
  return failure ? toEnvelope(failure, { stack: false }) : null;
}

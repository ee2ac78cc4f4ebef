import { type Envelope, Failure, toEnvelope } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import { isObject, type Json, type JsonObject, toJson } from "./data/json.js";
import type { Workflow } from "./definition/load.js";
import { asLine, refusal, type Wording } from "./failures/from-problems.js";
import type { WorkflowEvent } from "./engine/events.js";
import { runMachine } from "./engine/machine.js";
import { Run } from "./engine/run.js";
import { Scope } from "./engine/scope.js";
import { StateError } from "./failures/state-error.js";
import { after, stoppable } from "./engine/stoppable.js";
import { type ResourceSettings, Resources } from "./resources/registry.js";

export interface RunOptions extends ResourceSettings {
  /** `{}` by default. */
  input?: unknown;
  /** Stops the run. It resolves as failed once its pods, containers and processes are gone. */
  signal?: AbortSignal;
  /** `$$.Credentials`. Masked in every envelope and event. */
  credentials?: Record<string, unknown>;
  /** Seeds `$$`. Its `Execution.Id`, `Execution.Input` and `Credentials` win over the other options. */
  context?: Record<string, unknown>;
  /** For a Task without TimeoutSeconds; 24 hours by default. */
  taskTimeoutMs?: number;
  /** 256 KiB by default, as on AWS. `Infinity` lifts the limit. */
  maxPayloadBytes?: number;
  /** Hears of each state, warning and `floe://log` message. It must not change an event's data. */
  onEvent?: (event: WorkflowEvent) => void;
}

/** When the workflow itself failed, `output` is its `{Error, Cause}`. */
export type WorkflowResult =
  { status: "succeeded"; output: Json; error: null } | { status: "failed"; output: Json; error: Envelope };

/** A workflow that is ready to run. Throws a `Failure` when it cannot be. */
export function prepare(workflow: Workflow, options: RunOptions, word: Wording): Run {
  const resources = new Resources(options);
  const refused = Object.entries({
    InvalidWorkflow: workflow.problems.some(({ tolerable }) => !tolerable) ? workflow.problems : [],
    ...resources.unmet(workflow.needs),
  }).find(([, problems]) => problems.length > 0);
  if (refused) throw refusal(...refused, word);

  return new Run({
    input: options.input === undefined ? {} : dataOf("input", options.input),
    context: objectOf("context", options.context),
    credentials: objectOf("credentials", options.credentials),
    credentialFields: workflow.credentialFields,
    resources,
    taskTimeoutMs: limitOf("taskTimeoutMs", options.taskTimeoutMs ?? 86_400_000),
    maxPayloadBytes: limitOf("maxPayloadBytes", options.maxPayloadBytes ?? 2 ** 18),
    onEvent: options.onEvent,
  });
}

/** Runs it to its end. Never rejects. */
export async function execute(
  workflow: Workflow,
  run: Run,
  word: Wording,
  signal?: AbortSignal,
): Promise<WorkflowResult> {
  run.emit(() => ({ type: "ExecutionStarted", input: run.shown(run.input) }));
  const { containers } = run.settings.resources;
  for (const warning of [
    ...workflow.problems.map((problem) => asLine(word(problem))),
    ...containers.warnings,
  ])
    run.emit(() => ({ type: "Warning", message: sanitize(warning) }));

  const outcome = await stoppable(signal, (controller) => runToEnd(workflow, run, controller), cancellation);
  await containers.close();
  const result = conclude(outcome, run);
  run.emit(() =>
    result.error
      ? { type: "ExecutionFailed", error: result.error }
      : { type: "ExecutionSucceeded", output: run.shown(result.output) },
  );
  return result;
}

async function runToEnd(
  { machine, timeoutSeconds }: Workflow,
  run: Run,
  controller: AbortController,
): Promise<Json | StateError> {
  const scope = new Scope(run, controller.signal);
  const cancel = after((timeoutSeconds || Infinity) * 1000, () =>
    controller.abort(
      new StateError("States.Timeout", `the workflow did not finish within ${timeoutSeconds} s`),
    ),
  );
  try {
    scope.visit.name = machine.start;
    run.checkSize(run.input, "the workflow's input");
    run.warnOfRounding(run.input, "the workflow's input");
    return await runMachine(machine, run.input, scope);
  } catch (thrown) {
    return scope.blame(thrown);
  } finally {
    cancel();
  }
}

function cancellation(reason: unknown): StateError {
  const why = toEnvelope(reason, { stack: false });
  if (why.name === "Interrupted") return StateError.from(why);
  return new StateError("Interrupted", "the run was cancelled", {
    cause: why.name === "AbortError" ? null : why,
  });
}

/** The one place where the workflow's outcome becomes an envelope. */
function conclude(outcome: Json | StateError, run: Run): WorkflowResult {
  const { leftovers } = run;
  if (outcome instanceof StateError) {
    outcome.evidence = {
      ...outcome.evidence,
      suppressed: [...(outcome.evidence.suppressed ?? []), ...leftovers],
    };
    return { status: "failed", output: run.secrets.mask(outcome.toOutput()), error: run.envelopeOf(outcome) };
  }
  if (leftovers.length === 0) return { status: "succeeded", output: outcome, error: null };
  const message = "the workflow succeeded, but not all that it made could be removed";
  const error = run.envelopeOf({
    name: "CleanupFailed",
    message,
    phase: "cleanup",
    cause: null,
    errors: leftovers,
  });
  return { status: "failed", output: outcome, error };
}

function dataOf(name: string, value: unknown): Json {
  try {
    return toJson(value);
  } catch (cause) {
    throw new Failure("InvalidInput", `${name} is not JSON data`, { phase: "input", fault: "user", cause });
  }
}

function objectOf(name: string, value: unknown): JsonObject {
  const data = dataOf(name, value ?? {});
  if (isObject(data)) return data;
  throw new Failure("InvalidInput", `${name} must be an object`, { phase: "input", fault: "user" });
}

function limitOf(name: string, value: number): number {
  if (value > 0) return value;
  throw new Failure("InvalidInput", `${name} must be more than 0`, { phase: "input", fault: "user" });
}

import { fieldName } from "@failform/cli-kit/field-name";
import { describe, isObject } from "../data/json.js";
import type { Task } from "../engine/task.js";
import { StateError } from "../failures/state-error.js";
import { Fields } from "../fields/fields.js";

/** Reads a built-in resource's input. Bad parameters fail the Task; other fields are ignored, as in Floe. */
export function readParameters<T>({ resource, input }: Task, read: (fields: Fields) => T): T {
  const fail = (message: string): StateError =>
    StateError.mistake("States.TaskFailed", `${resource}: ${message}`);
  if (!isObject(input)) throw fail(`the parameters must be an object, not ${describe(input)}`);
  const fields = new Fields(input);
  const parameters = read(fields);
  const problems = fields.problems.filter(({ tolerable }) => !tolerable);
  if (problems.length > 0)
    throw fail(problems.map(({ path, message }) => `${fieldName(path)} ${message}`).join("; "));
  return parameters;
}

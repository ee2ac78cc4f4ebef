import { fieldName } from "@failform/cli-kit/field-name";
import { Failure } from "@failform/error-envelope";
import type { Problem } from "../fields/fields.js";

/** Words one problem. The executable's also gives the file, line and column. */
export type Wording = (problem: Problem) => Failure;

export const byField: Wording = ({ path, message, hint }) => {
  const field = fieldName(path) || undefined;
  return new Failure("InvalidInput", field ? `${field}: ${message}` : message, { hint, details: { field } });
};

/** Why a definition is not run: its one problem, or all of them as members. */
export function refusal(name: string, problems: Problem[], word: Wording): Failure | undefined {
  const options = { phase: "validate", fault: "user", retryable: false };
  const members = problems
    .map(word)
    .map(({ message, hint, details }) => new Failure(name, message, { ...options, hint, details }));
  if (members.length <= 1) return members[0];
  return new Failure(name, `the workflow has ${members.length} problems`, { ...options, errors: members });
}

export function asLine({ message, hint }: { message: string; hint?: string }): string {
  return hint ? `${message}; ${hint}` : message;
}

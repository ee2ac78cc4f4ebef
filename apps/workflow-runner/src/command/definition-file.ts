import { InputError } from "@failform/cli-kit";
import { readDocument } from "@failform/cli-kit/files";
import { loadWorkflow, type Workflow } from "../definition/load.js";
import type { Wording } from "../definition/verdict.js";
import { definitionIn } from "./typed-text.js";

/** A definition with its problems in the order of the file, and a wording that gives their line and column. */
export async function readWorkflow(file: string): Promise<{ workflow: Workflow; word: Wording }> {
  const source = await readDocument(file).catch((error: unknown) => {
    if (!(error instanceof InputError) || error.details?.line === undefined) throw error;
    throw new InputError(error.message, {
      name: "InvalidWorkflow",
      phase: "validate",
      hint: error.hint,
      details: error.details,
    });
  });
  const workflow = loadWorkflow(definitionIn(source));
  const problems = workflow.problems
    .map((problem) => ({ problem, ...source.locate(problem.path) }))
    .sort((a, b) => a.line - b.line || a.column - b.column)
    .map(({ problem }) => problem);
  return {
    workflow: { ...workflow, problems },
    word: ({ path, message, hint }) => source.problem(path, message, hint),
  };
}

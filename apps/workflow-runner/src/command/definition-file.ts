import { InputError } from "@failform/cli-kit";
import { readDocument } from "@failform/cli-kit/files";
import type { Problem } from "../fields/fields.js";
import { loadWorkflow, type Workflow } from "../definition/load.js";
import type { Wording } from "../failures/from-problems.js";
import { definitionIn } from "./typed-text.js";

interface DefinitionFile {
  /** With its problems in the order of the file. */
  workflow: Workflow;
  /** Gives a problem's line and column. */
  word: Wording;
  /** Numbers that may have been meant as text. */
  doubts: Problem[];
  inOrder(problems: Problem[]): Problem[];
}

export async function readWorkflow(file: string): Promise<DefinitionFile> {
  const source = await readDocument(file).catch((error: unknown) => {
    if (!(error instanceof InputError) || error.details?.line === undefined) throw error;
    throw InputError.from({
      name: "InvalidWorkflow",
      message: error.message,
      phase: "validate",
      hint: error.hint,
      details: error.details,
    });
  });
  const { value, doubts } = definitionIn(source);
  const workflow = loadWorkflow(value);
  const inOrder = (problems: Problem[]): Problem[] =>
    problems
      .map((problem) => ({ problem, ...source.locate(problem.path) }))
      .sort((a, b) => a.line - b.line || a.column - b.column)
      .map(({ problem }) => problem);
  return {
    workflow: { ...workflow, problems: inOrder(workflow.problems) },
    doubts,
    inOrder,
    word: ({ path, message, hint }) => source.problem(path, message, hint),
  };
}

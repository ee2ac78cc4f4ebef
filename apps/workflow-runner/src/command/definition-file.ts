import { InputError } from "@failform/cli-kit";
import { readDocument } from "@failform/cli-kit/files";
import { loadWorkflow, type Workflow } from "../definition/load.js";
import type { Located } from "../failures/from-problems.js";
import { failures } from "../failures/table.js";
import type { Problem } from "../fields/fields.js";
import { definitionIn } from "./typed-text.js";

interface DefinitionFile {
  /** With its problems in the order of the file. */
  workflow: Workflow;
  locate(problem: Problem): Located;
  /** Numbers that may have been meant as text. */
  doubts: Problem[];
  inOrder(problems: Problem[]): Problem[];
}

export async function readWorkflow(file: string): Promise<DefinitionFile> {
  const source = await readDocument(file).catch((error: unknown) => {
    if (!(error instanceof InputError) || error.details?.line === undefined) throw error;
    const { message, hint, details } = error;
    throw InputError.from(failures.envelope("InvalidWorkflow", message, { hint, details }));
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
    locate: ({ path, message, hint }) => source.problem(path, message, hint),
  };
}

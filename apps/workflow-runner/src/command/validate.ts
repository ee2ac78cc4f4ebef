import type { Session } from "@failform/cli-kit";
import { toEnvelope } from "@failform/error-envelope";
import { parseJson } from "../data/json.js";
import type { Problem } from "../fields/fields.js";
import { asLine, refusal } from "../failures/from-problems.js";
import { Resources } from "../resources/registry.js";
import { type Flags, filesOf } from "./arguments.js";
import { readWorkflow } from "./definition-file.js";

/** `--validate`. Inputs are passed over, so that the flag can be added to any command line. */
export async function validateFiles(words: string[], flags: Flags, session: Session): Promise<void> {
  for (const file of filesOf(
    words.filter((word) => parseJson(word) === undefined && !/^\s*\{/.test(word)),
    flags,
  )) {
    await validateFile(file, flags, session).catch((error: unknown) =>
      session.finish({ error, subject: file, fields: { file } }),
    );
  }
}

async function validateFile(file: string, { allowExec }: Flags, session: Session): Promise<void> {
  const { workflow, word, doubts, inOrder } = await readWorkflow(file);
  const failure = refusal("InvalidWorkflow", workflow.problems, word);
  const listed = (found: Problem[]): { message: string; hint?: string }[] =>
    found.map(word).map(({ message, hint, details }) => ({ message, hint, ...details }));
  // Beside the envelope, which has room for only so many.
  const problems = listed(workflow.problems);
  // These leave it valid: a program that runs it may bring resources of its own.
  const unrunnable = new Resources({ allowExec }).unrunnable(workflow.needs);
  const warnings = listed(inOrder([...unrunnable, ...workflow.notes, ...doubts]));
  const lines = [...problems.map(asLine), ...warnings.map((warning) => `warning: ${asLine(warning)}`)];
  if (!session.json) for (const line of lines) session.log(line);
  await session.finish({
    error: failure ? toEnvelope(failure, { stack: false }) : null,
    subject: file,
    fields: { file, problems, warnings },
    text: `${file} is valid${unrunnable.length > 0 ? ", but needs what this runner lacks" : ""}`,
    show: "nowhere",
  });
}

import type { Session } from "@failform/cli-kit";
import { toEnvelope } from "@failform/error-envelope";
import { parseJson } from "../data/json.js";
import { asLine, refusal } from "../definition/verdict.js";
import { type Flags, filesOf } from "./arguments.js";
import { readWorkflow } from "./definition-file.js";

/** `--validate`. Inputs are passed over, so that the flag can be added to any command line. */
export async function validateFiles(words: string[], flags: Flags, session: Session): Promise<void> {
  for (const file of filesOf(
    words.filter((word) => parseJson(word) === undefined && !/^\s*\{/.test(word)),
    flags,
  )) {
    await validateFile(file, session).catch((error: unknown) =>
      session.finish({ error, subject: file, fields: { file } }),
    );
  }
}

async function validateFile(file: string, session: Session): Promise<void> {
  const { workflow, word } = await readWorkflow(file);
  const failure = refusal("InvalidWorkflow", workflow.problems, word);
  // Beside the envelope, which has room for only so many.
  const problems = workflow.problems
    .map(word)
    .map(({ message, hint, details }) => ({ message, hint, ...details }));
  if (!session.json) for (const problem of problems) session.log(asLine(problem));
  await session.finish({
    error: failure ? toEnvelope(failure, { stack: false }) : null,
    subject: file,
    fields: { file, problems },
    text: `${file} is valid`,
    show: "nowhere",
  });
}

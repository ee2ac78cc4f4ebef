import { setMaxListeners } from "node:events";
import { basename } from "node:path";
import type { Session } from "@failform/cli-kit";
import { toEnvelope } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import type { Json } from "../data/json.js";
import { asLine } from "../failures/from-problems.js";
import type { WorkflowEvent } from "../engine/events.js";
import type { Run } from "../engine/run.js";
import { execute, prepare, type WorkflowResult } from "../execution.js";
import { type Flags, readJobs, readOptions, type Warn } from "./arguments.js";
import { readWorkflow } from "./definition-file.js";
import { floeLine } from "./floe-log.js";
import { History } from "./history.js";
import { Progress } from "./progress.js";

/** Runs every workflow at once, or none if one of them cannot be run. */
export async function runFiles(words: string[], flags: Flags, session: Session): Promise<void> {
  const options = await readOptions(flags);
  const warn: Warn = (problem) => session.log(`warning: ${asLine(problem)}`);
  const jobs = await readJobs(words, flags, warn);
  const progress = new Progress(session);
  let history: History | undefined;

  const ready = [];
  for (const { file, input } of jobs) {
    const name = basename(file).split(".")[0] ?? "";
    const label = jobs.length > 1 ? `${name}: ` : "";
    const onEvent = (event: WorkflowEvent): void => {
      history?.write(event);
      progress.show(event, label);
    };
    try {
      const { workflow, word, doubts } = await readWorkflow(file);
      for (const doubt of doubts) warn(word(doubt));
      ready.push({ name, workflow, word, run: prepare(workflow, { ...options, input, onEvent }, word) });
    } catch (refused) {
      await session.finish({
        error: toEnvelope(refused, { stack: false }),
        subject: file,
        fields: { workflow: name },
      });
    }
  }
  if (ready.length < jobs.length) return;

  if (flags.history !== undefined)
    history = new History(flags.history, [
      ...jobs.map(({ file }) => file),
      flags.credentialsFile ?? "",
      flags.inputFile ?? "",
    ]);
  const secrets = ready.map(({ run }) => run.confidential);
  const knownAtStart = secrets.map(({ size }) => size);
  const { signal } = session;
  setMaxListeners(0, signal);
  const running = ready.map((job) => ({ ...job, end: execute(job.workflow, job.run, job.word, signal) }));
  // A result waits for those before it on the command line. A failure's report waits for nothing.
  const reports = running.map(async ({ run, end }) => {
    const { error } = await end;
    if (error) await session.report(error, { subject: run.id });
  });
  for (const { name, run, end } of running) {
    const result = await end;
    progress.settle();
    await finish(result, name, run, session);
  }
  await Promise.all(reports);
  await history?.close(secrets.filter(({ size }, index) => size !== knownAtStart[index]));
}

function finish({ error, output }: WorkflowResult, name: string, run: Run, session: Session): Promise<void> {
  const masked = run.usedSecrets.mask(output);
  const finished = session.finish({
    error,
    reports: [],
    fields: { output: masked, workflow: name, executionId: run.id },
  });
  // Not `session.print`, whose patterns would mask parts of the data.
  const heading = sanitize(`[${run.id}] ${name} (${error ? "failure" : "success"})`);
  if (!session.json)
    process.stdout.write(`${floeLine("INFO", `${heading} - output: ${printable(masked)}`)}\n`);
  return finished;
}

/** JSON leaves the second range of control characters as they are, and some terminals act on them. */
function printable(value: Json): string {
  return JSON.stringify(value).replace(
    /[\x7f-\x9f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}

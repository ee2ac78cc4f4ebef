import { createReadStream } from "node:fs";
import { isatty } from "node:tty";
import { InputError, type Session } from "@failform/cli-kit";
import { explainStream, type Rule } from "@failform/diagnose";
import { type Envelope, toEnvelope } from "@failform/error-envelope";

// No other work waits behind this command.
const BUDGET_MS = 5000;

/** Prints why the log at `file` failed. The failure is the result, so this succeeds on any readable log. */
export async function explainFile(
  file: string | undefined,
  ruleFiles: string[],
  session: Session,
): Promise<void> {
  if (file === undefined && isatty(0))
    throw InputError.usage("name a log file, or pipe one in", {
      hint: "for example: make 2>&1 | failform explain",
    });
  const path = file ?? "-";
  if (path === "-" && ruleFiles.includes("-"))
    throw InputError.usage("the log and the rules cannot both come from standard input");
  // The rule reader loads zod and YAML, which take longer than most logs do.
  const rules = ruleFiles.length > 0 ? await (await import("./rules.js")).readRules(ruleFiles) : [];
  const envelope = await readLog(path, rules);
  if (session.json) process.stdout.write(`${JSON.stringify(envelope)}\n`);
  else session.show(envelope, "stdout");
  if (envelope.name !== "NoCauseFound")
    await session.report(envelope, { subject: path === "-" ? undefined : path });
}

async function readLog(path: string, rules: Rule[]): Promise<Envelope> {
  const file = path === "-" ? "standard input" : path;
  const envelope = await explainStream(path === "-" ? process.stdin : createReadStream(path), {
    rules,
    budgetMs: BUDGET_MS,
  }).catch(async (error) => {
    const { code, message } = toEnvelope(error);
    if (code?.startsWith("Z_"))
      throw new InputError(`${file} is a damaged gzip file: ${message}`, { code, details: { file } });
    throw (await import("@failform/cli-kit/files")).cannotRead(path, error);
  });
  if (envelope.name === "NoCauseFound" && envelope.code === "BINARY_INPUT")
    throw new InputError(`${file} is binary, not text`, { hint: envelope.hint, details: { file } });
  if (envelope.name === "NoCauseFound" && envelope.details?.rule)
    throw new InputError(envelope.message, { hint: envelope.hint, details: { file, ...envelope.details } });
  return envelope;
}

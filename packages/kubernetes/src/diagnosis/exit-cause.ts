import { explain } from "@failform/diagnose";
import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { parseJson } from "@failform/runtime/json";
import { lastLines } from "@failform/runtime/words";
import { knowledgeOf } from "../failures/from-words.js";
import { failures } from "../failures/table.js";

/** What a container said as it ended: an envelope, or text. */
export function causeInMessage(message: string | undefined, policy?: string): Envelope | null {
  const text = message?.trim();
  if (!text) return null;
  const fields: Record<string, unknown> = Object(parseJson(text));
  if (typeof (fields.message ?? fields.Error) === "string") return toEnvelope(fields);
  // Under this policy the text may be the end of the log, and the whole log says more.
  if (policy === "FallbackToLogsOnError") return explained(text);
  const traceback = text.includes("\n") ? explained(text) : null;
  return traceback ?? failures.envelope("Error", text, knowledgeOf(text));
}

/** The cause that a log shows, or else its last lines. */
export function evidenceInLog(log: string): Pick<Envelope, "cause" | "excerpt"> {
  const cause = explained(log);
  return cause ? { cause } : { cause, excerpt: lastLines(log) || undefined };
}

function explained(text: string): Envelope | null {
  const found = explain(text);
  return found.name === "NoCauseFound" ? null : withoutLine(found);
}

/** Line numbers count from the start of a piece of text that the reader never sees. */
function withoutLine({ details: { line: _, ...details } = {}, ...level }: Envelope): Envelope {
  return {
    ...level,
    cause: level.cause && withoutLine(level.cause),
    ...(Object.keys(details).length > 0 && { details }),
  };
}

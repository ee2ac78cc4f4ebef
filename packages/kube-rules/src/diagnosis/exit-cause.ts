import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { parseJson } from "@failform/runtime/json";
import { mapLevels, withoutLineNumber } from "@failform/runtime/levels";
import { lastLines } from "@failform/runtime/words";
import { knowledgeOf } from "../failures/from-words.js";
import { failures } from "../failures/table.js";
import type { Reader } from "../reader.js";

/** What a container said as it ended: an envelope, or text. */
export function causeInMessage(
  message: string | undefined,
  reader: Reader,
  policy?: string,
): Envelope | null {
  const text = message?.trim();
  if (!text) return null;
  const fields: Record<string, unknown> = Object(parseJson(text));
  if (typeof (fields.message ?? fields.Error) === "string") return toEnvelope(fields);
  // Under this policy the text may be the end of the log, and the whole log says more.
  if (policy === "FallbackToLogsOnError") return explained(text, reader);
  const traceback = text.includes("\n") ? explained(text, reader) : null;
  return traceback ?? failures.envelope("Error", text, knowledgeOf(text, reader));
}

/** The cause that a log shows, or else its last lines. */
export function evidenceInLog(log: string, reader: Reader): Pick<Envelope, "cause" | "excerpt"> {
  const cause = explained(log, reader);
  return cause ? { cause } : { cause, excerpt: lastLines(log) || undefined };
}

function explained(text: string, reader: Reader): Envelope | null {
  const found = reader.explain(text);
  return found ? mapLevels(found, withoutLineNumber) : null;
}

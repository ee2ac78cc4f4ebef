import { type Finding, stackOf } from "../answer/finding.js";
import { isObject, type JsonObject, textOf } from "../lines/json.js";
import type { LogRecord } from "../lines/record.js";

const MAX_DEPTH = 24;

/** Reads some text that a field holds, which may be a whole traceback. */
export type ReadText = (text: string) => Finding;

/** A structured log line: its message, caused by its error field. */
export function readLogRecord({ message, error, stack, summary }: LogRecord, readText: ReadText): Finding {
  const traced = stack && /^(?:Traceback|[\w.$]+(?:Error|Exception)\b)/.test(stack) ? stack : undefined;
  const reason = isObject(error) ? error : (traced ?? error);
  if (!reason) return readText(message ?? summary);
  const cause = isObject(reason) ? readError(reason, readText, 0) : readText(reason);
  return message && message !== cause.message ? { message, cause } : cause;
}

function readError(error: JsonObject, readText: ReadText, depth: number): Finding {
  const { cause, code } = error;
  const name = textOf(error, "type", "name", "kind", "class");
  const message = textOf(error, "message", "msg") ?? name ?? "an error with no message";
  const trace = textOf(error, "stack", "stack_trace", "stacktrace") ?? "";
  const frames = trace
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line.startsWith("at "));
  const finding: Finding = {
    name,
    message,
    code: typeof code === "string" ? code : undefined,
    stack: stackOf(frames),
  };
  if (depth >= MAX_DEPTH) return finding;
  if (isObject(cause)) return { ...finding, cause: readError(cause, readText, depth + 1) };
  if (typeof cause === "string" && cause.trim()) return { ...finding, cause: readText(cause) };
  const members = [error.errors, error.aggregateErrors].find(Array.isArray)?.filter(isObject).slice(0, 20);
  // pino joins the messages of a chain with colons.
  return {
    ...finding,
    errors: members?.map((member) => readError(member, readText, depth + 1)),
    mayWrap: true,
  };
}

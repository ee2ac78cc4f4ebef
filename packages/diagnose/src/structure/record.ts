import { chain, type Finding, type ReadText, stackOf } from "../finding/finding.js";
import { isObject, type JsonObject, textOf } from "../lines/json.js";
import type { LogRecord } from "../lines/record.js";

// Lists of errors may hold lists, and each member a text that is read in its turn.
const MAX_MEMBERS = 100;

/** A structured log line: its message, caused by its error field. */
export function readLogRecord({ message, error, stack, summary }: LogRecord, readText: ReadText): Finding {
  const traced = stack && /^(?:Traceback|[\w.$]+(?:Error|Exception)\b)/.test(stack) ? stack : undefined;
  const reason = isObject(error) ? error : (traced ?? error);
  if (!reason) return readText(message ?? summary);
  const cause = isObject(reason) ? readError(reason, readText, { members: MAX_MEMBERS }) : readText(reason);
  return message && message !== cause.message ? { message, cause } : cause;
}

/** Follows `cause` in a loop, as JSON may be nested deeper than the call stack. */
function readError(error: JsonObject, readText: ReadText, room: { members: number }): Finding {
  const levels: Finding[] = [];
  let last = error;
  for (; isObject(last.cause); last = last.cause) levels.push(readLevel(last));
  const level = readLevel(last);
  if (typeof last.cause === "string" && last.cause.trim()) level.cause = readText(last.cause);
  else {
    const members = [last.errors, last.aggregateErrors].find(Array.isArray)?.filter(isObject) ?? [];
    level.errors = members.flatMap((member) => (room.members-- > 0 ? readError(member, readText, room) : []));
    level.isPartial = level.errors.length < members.length;
    // pino joins the messages of a chain with colons.
    level.mayWrap = true;
  }
  return chain([...levels, level]) ?? level;
}

function readLevel(error: JsonObject): Finding {
  const { code } = error;
  const name = textOf(error, "type", "name", "kind", "class", "codeName");
  const message = textOf(error, "message", "msg", "errmsg") ?? name ?? "an error with no message";
  const trace = textOf(error, "stack", "stack_trace", "stacktrace") ?? "";
  const frames = trace
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line.startsWith("at "));
  return { name, message, code: typeof code === "string" ? code : undefined, stack: stackOf(frames) };
}

import { toEnvelope } from "@failform/error-envelope";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { parseJson } from "@failform/runtime/json";
import type { Finding, ReadText } from "../finding/finding.js";
import { isObject, type JsonObject, textOf } from "../lines/json.js";
import type { Line } from "../lines/line.js";
import { DEIS_EXCEPTION, readDeisException } from "./deis.js";
import { CONNECTOR_ENTRY, readConnectorErrors } from "./device-connector.js";
import { NODE_CONDITION, readNodeCondition } from "./machine-config.js";

const FLOE_RESULT = /\(failure\) - output: (\{.*\})$/s;
const STARTS_AS_CONNECTOR = new RegExp(`^${CONNECTOR_ENTRY.source}`);
const ENVELOPE_BYTES = 2 ** 20;

/** Reads text that is, as a whole, an envelope, a report or one of the four native formats. */
export function readDocument(text: string, readText: ReadText): Finding | undefined {
  if (STARTS_AS_CONNECTOR.test(text)) return readConnectorErrors(text, readText);
  if (DEIS_EXCEPTION.test(text)) return readDeisException(text, readText);
  const value = /^[{"]/.test(text) ? parseJson(text) : undefined;
  if (typeof value === "string")
    return DEIS_EXCEPTION.test(value) ? readDeisException(value, readText) : undefined;
  return isObject(value) ? readObject(value, readText) : undefined;
}

/** Whether a line of a log holds one of those. */
export function isNative({ body, record }: Line): boolean {
  if (record && (envelopeIn(record.fields) || isStatesError(record.fields) || deisExceptionIn(record.fields)))
    return true;
  if (STARTS_AS_CONNECTOR.test(body)) return /"exception_name": ?"\w/.test(body);
  return (
    [DEIS_EXCEPTION, NODE_CONDITION].some((pattern) => pattern.test(body)) || floeResultIn(body) !== undefined
  );
}

/** Reads a line for which `isNative` holds. `following` is the text after it. */
export function readNativeLine(
  { body, record }: Line,
  following: string,
  readText: ReadText,
): Finding | undefined {
  const fields = floeResultIn(body) ?? record?.fields;
  const read = fields && readObject(fields, readText);
  if (read) return read;
  if (DEIS_EXCEPTION.test(body)) return readDeisException(`${body}\n${following}`, readText);
  return NODE_CONDITION.test(body) ? readNodeCondition(body) : readDocument(body, readText);
}

function readObject(object: JsonObject, readText: ReadText): Finding | undefined {
  const envelope = envelopeIn(object);
  if (envelope) return { message: "", envelope: toEnvelope(envelope, { maxBytes: ENVELOPE_BYTES }) };
  if (isStatesError(object)) return readStatesError(object, readText);
  const exception = deisExceptionIn(object);
  return exception === undefined ? undefined : readDeisException(exception, readText);
}

/** An envelope, alone or in a report, a `--json` line or a release. */
function envelopeIn(object: JsonObject): JsonObject | undefined {
  const isReport = typeof object.type === "string" && object.type.startsWith("failform.failure.");
  if (isReport && isObject(object.data)) return object.data;
  const isResult = object.status === "failed" || object.failed === true;
  return [object, isResult && object.error]
    .filter(isObject)
    .find(
      (value) =>
        textOf(value, "name") &&
        textOf(value, "message") &&
        ("cause" in value || "phase" in value) &&
        !("level" in value),
    );
}

function isStatesError(object: JsonObject): boolean {
  return textOf(object, "Error") !== undefined || textOf(object, "Cause") !== undefined;
}

/** The States Language's `{"Error", "Cause"}`. A cause often holds JSON, or a task's whole output. */
function readStatesError(object: JsonObject, readText: ReadText): Finding {
  const error = textOf(object, "Error") ?? "Error";
  const cause = isObject(object.Cause) ? jsonOf(object.Cause) : textOf(object, "Cause");
  // Floe puts a container's whole log here when its last line is not JSON.
  if (/\s/.test(error.trim())) return cause ? { message: error, cause: readText(cause) } : readText(error);
  if (!cause) return { name: error, message: error };
  if (!/^\s*\{|\n./.test(cause)) return { name: error, message: cause, mayWrap: true };
  return { name: error, message: error, cause: readLambdaError(cause) ?? readText(cause) };
}

/** `JSON.parse` takes deeper nesting than `JSON.stringify` can give back. */
function jsonOf(cause: JsonObject): string {
  return ignoringErrors(() => JSON.stringify(cause)) ?? "its Cause is nested too deeply to read";
}

function readLambdaError(cause: string): Finding | undefined {
  const value = parseJson(cause);
  const message = isObject(value) && textOf(value, "errorMessage");
  return message ? { name: textOf(value, "errorType"), message } : undefined;
}

function deisExceptionIn(object: JsonObject): string | undefined {
  const text = textOf(object, "exception", "detail");
  if (text === undefined || DEIS_EXCEPTION.test(text)) return text;
  return object.failed === true ? text.replace(/^error: /, "") : undefined;
}

function floeResultIn(body: string): JsonObject | undefined {
  const value = body.endsWith("}") ? parseJson(FLOE_RESULT.exec(body)?.[1] ?? "") : undefined;
  return isObject(value) && isStatesError(value) ? value : undefined;
}

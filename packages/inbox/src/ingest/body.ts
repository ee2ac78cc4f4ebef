import { isObject } from "./incoming.js";

export interface Body {
  text: string;
  items: unknown[];
  /** How deep the JSON nests. */
  depth: number;
}

export const NOT_OTLP = "the inbox takes CloudEvents, not OTLP: give its URL without otlp+";

const MAX_BATCH = 1000;
// Parsing cannot be paused, and its time goes by values more than by bytes.
const MAX_VALUES = 150_000;

/** The items of a request, or the status that refuses it. */
export function readBody(bytes: Buffer): Body | { status: number; detail: string } {
  const text = decode(bytes);
  const { values, depth } = measure(text);
  if (values > MAX_VALUES)
    return { status: 413, detail: `the body is over the limit of ${MAX_VALUES} JSON values` };
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch (error) {
    // The parser quotes the text around the fault, which may be part of a secret.
    return {
      status: 400,
      detail: `the body is not JSON: ${String(error).replace(/^\w+: |, (?:\.{3})?".*/gs, "")}`,
    };
  }
  if (isObject(body) && "resourceLogs" in body) return { status: 415, detail: NOT_OTLP };
  const items: unknown[] = Array.isArray(body) ? body : [body];
  if (items.length > MAX_BATCH)
    return {
      status: 413,
      detail: `a batch holds at most ${MAX_BATCH} reports, and this has ${items.length}`,
    };
  return { text, items, depth };
}

/** A file that curl sends may have been saved with a byte order mark, or by PowerShell as UTF-16. */
function decode(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  return encoding ? new TextDecoder(encoding).decode(bytes) : bytes.toString().replace(/^\ufeff/, "");
}

/** Counts by the commas and brackets outside strings, and stops past the limit. */
function measure(text: string): { values: number; depth: number } {
  let [values, depth, level] = [0, 0, 0];
  let isInString = false;
  for (let index = 0; index < text.length && values <= MAX_VALUES; index++) {
    const character = text[index];
    if (character === '"') isInString = !isInString;
    else if (isInString) index += Number(character === "\\");
    else if (character === ",") values++;
    else if (character === "]" || character === "}") level--;
    else if (character === "[" || character === "{") {
      values++;
      depth = Math.max(depth, ++level);
    }
  }
  return { values, depth };
}

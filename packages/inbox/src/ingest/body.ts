import { isObject, RECOVERY } from "./incoming.js";
import { readJson } from "./json.js";
import type { Body, Refusal } from "./parts.js";

export const NOT_OTLP = "this route takes CloudEvents: send OTLP to /v1/logs or /v1/traces";

const MAX_BATCH = 1000;

/** A request in our own format. `defaults` are the attributes that its headers or its query give. */
export function readBody(text: string, defaults: Record<string, unknown>): Body | Refusal {
  // A recovery needs no data.
  const read =
    defaults.type === RECOVERY && ["", "null"].includes(text.trim()) ? { json: {} } : readJson(text);
  if ("problem" in read) return { status: 400, detail: `the body is not JSON: ${read.problem}` };
  const { json } = read;
  if (isObject(json) && ("resourceLogs" in json || "resourceSpans" in json))
    return { status: 415, detail: NOT_OTLP };
  const items: unknown[] = Array.isArray(json) ? json : [json];
  if (items.length > MAX_BATCH)
    return {
      status: 413,
      detail: `a batch holds at most ${MAX_BATCH} reports, and this has ${items.length}`,
    };
  // One id for a whole batch would make all but the first look like repeats.
  const isNumbered = defaults.id && items.length > 1;
  return {
    parts: items.map((item, index) => ({
      item,
      defaults: isNumbered ? { ...defaults, id: `${defaults.id}/${index}` } : defaults,
    })),
    texts: [text, Object.values(defaults).join("\n")],
  };
}

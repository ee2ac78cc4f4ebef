import { shorten } from "@failform/error-envelope/text";
import { field } from "@failform/runtime/json";
import { textOf } from "../../ingest/json.js";

// Python's and C's, then those of Java's and .NET's loggers.
const PLACEHOLDER = /%%|%(?:\((\w{1,100})\))?[-+ #\d.]{0,10}[sdrfigx]|\{(\d{0,3})\}/g;
const MAX_TEMPLATE_LENGTH = 2000;
const MAX_PARAMETER_LENGTH = 8192;

/** The first of these that says what was logged. Each is text, or an object that holds it. */
export function loggedMessage(entries: unknown[]): string | undefined {
  return entries
    .map((entry) => textOf(entry) ?? textOf(field(entry, "formatted")) ?? filledIn(entry))
    .find(Boolean);
}

/** Some SDKs leave it to the server to put the parameters into the template. */
function filledIn(entry: unknown): string | undefined {
  const params = field(entry, "params");
  let next = 0;
  const template = textOf(field(entry, "message"));
  if (!params || !template || template.length > MAX_TEMPLATE_LENGTH) return template;
  return template.replace(PLACEHOLDER, (placeholder, name?: string, index?: string) => {
    if (placeholder === "%%") return "%";
    const value = field(params, name || index || String(next++));
    // A list or a map may be a whole request.
    const isPlain = value === null || ["string", "number", "boolean"].includes(typeof value);
    return isPlain ? shorten(String(value), MAX_PARAMETER_LENGTH) : placeholder;
  });
}

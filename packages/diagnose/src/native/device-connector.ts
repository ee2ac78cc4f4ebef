import type { Finding, ReadText } from "../finding/finding.js";
import { unescapeText } from "../lines/json.js";

export const CONNECTOR_ENTRY = /\{\s*"(\w+)_exception_info"\s*:/;
const FIELD = /"exception_(name|message|cause)"\s*:\s*"/g;
const MAX_ENTRIES = 10;

/**
 * Testflinger's `device-connector-error.json`. Its objects are appended with no separator, and the last
 * may be half written, so it is not read as JSON. The first failure wins; later ones go beside it.
 */
export function readConnectorErrors(text: string, readText: ReadText): Finding | undefined {
  const [, ...parts] = text.split(CONNECTOR_ENTRY, 1 + 2 * MAX_ENTRIES);
  const entries: Finding[] = [];
  for (let at = 0; at < parts.length; at += 2) {
    const { name, message = "", cause } = fieldsOf(parts[at + 1] ?? "");
    if (!name) continue;
    const phase = parts[at] === "runtest" ? "test" : parts[at];
    // The message may be the `repr` of some bytes.
    const text = /^b['"]/.test(message) ? unquote(message) : message;
    entries.push({ name, message: text, phase, cause: cause ? readRepr(cause, readText) : undefined });
  }
  const [first, ...later] = entries;
  return first && { ...first, suppressed: later };
}

function fieldsOf(entry: string): Partial<Record<string, string>> {
  const fields = [...entry.matchAll(FIELD)].map(({ 0: opening, 1: key, index }) => [
    key,
    quotedAt(entry, index + opening.length),
  ]);
  return Object.fromEntries(fields);
}

function quotedAt(text: string, start: number): string {
  let end = start;
  while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
  return unescapeText(text.slice(start, end));
}

/** Python's `repr` of an exception, such as `MaasStorageError('no disks')`. */
function readRepr(repr: string, readText: ReadText): Finding {
  const [, name, args] = /^([A-Za-z_][\w.]*)\((.*?),?\)$/s.exec(repr) ?? [];
  if (!name || args === undefined) return readText(repr);
  const [, first, second] = /^(-?\d+), (.*)$/s.exec(args) ?? [];
  if (name === "CalledProcessError" && second)
    return {
      name,
      message: `command ${second} exited with code ${first}`,
      details: { exitCode: Number(first) },
    };
  const timeout = name === "TimeoutExpired" && /^(.*), ([\d.]+)$/s.exec(args);
  if (timeout) return { name, message: `command ${timeout[1]} timed out after ${timeout[2]} seconds` };
  return { name, message: unquote(second && /^['"]/.test(second) ? second : args) };
}

function unquote(literal: string): string {
  const [, quote = "", inner] = /^b?(['"])(.*)\1$/s.exec(literal) ?? [];
  // Several arguments are left as Python wrote them.
  return inner === undefined || inner.replace(/\\./gs, "").includes(quote) ? literal : unescapeText(inner);
}

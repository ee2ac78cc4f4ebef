import { toText } from "@failform/runtime/text";

/** The value, or what is wrong with the text in words that may be shown. */
export function readJson(text: string): { json: unknown } | { problem: string } {
  try {
    return { json: JSON.parse(text) };
  } catch (error) {
    // The parser quotes the text around the fault, which may be part of a secret.
    return { problem: String(error).replace(/^\w+: |, (?:\.{3})?".*/gs, "") };
  }
}

/**
 * For a body that may have been compressed. Parsing cannot be paused, and its time and memory go with the objects and
 * lists that it makes. `problem` follows the name of what was read.
 */
export function readBoundedJson(
  bytes: Buffer,
  maxBrackets: number,
): { json: unknown } | { status: number; problem: string } {
  if (bytes.length > maxBrackets && bracketsIn(bytes) > maxBrackets)
    return { status: 413, problem: `is over the limit of ${maxBrackets} opening brackets` };
  const read = readJson(toText(bytes));
  return "json" in read ? read : { status: 400, problem: `is not JSON: ${read.problem}` };
}

function bracketsIn(bytes: Buffer): number {
  let count = 0;
  for (let at = 0; at < bytes.length; at++) if (bytes[at] === 0x5b || bytes[at] === 0x7b) count++;
  return count;
}

// For fields that a sender may have left out, or given in another type.

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() ? value : undefined;
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The value, or what is wrong with the text in words that may be shown. */
export function readJson(text: string): { json: unknown } | { problem: string } {
  try {
    return { json: JSON.parse(text) };
  } catch (error) {
    // The parser quotes the text around the fault, which may be part of a secret.
    return { problem: String(error).replace(/^\w+: |, (?:\.{3})?".*/gs, "") };
  }
}

// For fields that a sender may have left out, or given in another type.

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() ? value : undefined;
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

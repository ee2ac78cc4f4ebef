export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The first of those fields that holds some text. */
export function textOf(object: JsonObject, ...keys: string[]): string | undefined {
  return keys
    .map((key) => object[key])
    .find((value): value is string => typeof value === "string" && value.trim() !== "");
}

const ESCAPED: Partial<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };

/** Undoes the backslash escapes of a string quoted by Go, Python or JSON. */
export function unescapeText(quoted: string): string {
  return quoted.replace(/\\(?:x([\da-f]{2})|u([\da-f]{4})|(.))/gis, (_, byte, unit, letter) =>
    letter ? (ESCAPED[letter] ?? letter) : String.fromCharCode(Number.parseInt(byte ?? unit, 16)),
  );
}

import { shorten } from "@failform/error-envelope/text";

/** `1 report`, `2 reports`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** `a, b and 3 more`. */
export function firstFew(names: string[], most: number): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** The end of a log, for a failure's excerpt. Mask it first, as half a secret is no longer found. */
export function lastLines(log: string): string {
  const lines = log.trimEnd().split("\n").slice(-10);
  return lines.map((line) => shorten(line, 300)).join("\n");
}

/** Mask the text first, as half a secret is no longer found. */
export function oneLine(text: string, maxLength: number): string {
  return shorten(text.replace(/\s+/g, " ").trim(), maxLength);
}

/** One word of a shell command, whatever it holds. */
export function shellQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

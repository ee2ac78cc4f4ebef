import type { Envelope } from "@failform/error-envelope";

/** A level without a stack or a time, so that the same finding is the same text in every check. */
export function finding(name: string, message: string, fields: Partial<Envelope> = {}): Envelope {
  return { name, message, cause: null, phase: "validate", ...fields };
}

export function mismatchAt(path: string, name: string, message: string): Envelope {
  return finding(name, message, { details: { path } });
}

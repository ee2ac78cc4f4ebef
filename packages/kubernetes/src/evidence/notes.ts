import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { withDetails } from "../diagnosis/problem.js";

/** Says that a diagnosis had to do without something, and why. */
export function noteOn(missing: string, error: unknown): string {
  const { name, message } = toEnvelope(error);
  return `diagnosed without ${missing}, ${name === "Forbidden" ? "which RBAC forbids" : `which could not be read: ${message}`}`;
}

export function withNotes(error: Envelope, notes: string[]): Envelope {
  return withDetails(error, { note: notes.join("; ") || undefined });
}

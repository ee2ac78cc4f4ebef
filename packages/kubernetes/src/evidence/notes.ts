import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { withDetails } from "@failform/kube-rules/diagnosis/problem";
import { failures } from "../failures/table.js";

/** Says that a diagnosis had to do without something, and why. */
export function noteOn(missing: string, error: unknown): string {
  const failure = toEnvelope(error);
  const why = failures.is(failure, "Forbidden") ? "RBAC forbids" : `could not be read: ${failure.message}`;
  return `diagnosed without ${missing}, which ${why}`;
}

export function withNotes(error: Envelope, notes: string[]): Envelope {
  return withDetails(error, { note: notes.join("; ") || undefined });
}

import type { Envelope } from "@failform/error-envelope";
import { type Attributes, reportOf, timeAt } from "../attributes.js";
import type { Resource } from "./conventions.js";

/** `nanoseconds` is when it happened. */
export function reportFrom(
  { service = "unknown", ...resource }: Resource,
  nanoseconds: bigint,
  attributes: Omit<Attributes, "source" | "time">,
  data: unknown,
): Record<string, unknown> {
  const time = timeAt(Number(nanoseconds / 1_000_000n));
  return reportOf({ source: service, time, ...resource, ...attributes }, data);
}

/** Those that have no value are left out. */
export function withDetails(
  envelope: Envelope,
  given: Record<string, string | number | undefined>,
): Envelope {
  const details = { ...envelope.details };
  for (const [name, value] of Object.entries(given)) if (value) details[name] = value;
  return Object.keys(details).length > 0 ? { ...envelope, details } : envelope;
}

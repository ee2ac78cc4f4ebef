// A report's attributes, from what another protocol gives. One that is odd must not cost the report.
import { hash } from "node:crypto";
import type { Report } from "@failform/error-envelope/schema";
import { shorten } from "@failform/error-envelope/text";
import { FAILURE, MAX_IDENTIFIER_LENGTH } from "../ingest/incoming.js";

export type Attributes = Omit<Report, "specversion" | "type" | "time" | "data"> & { time?: string };

const YEAR_10000 = Date.UTC(10_000, 0);

/** `data` is an envelope, which is checked and bounded later. */
export function reportOf(attributes: Attributes, data: unknown): Record<string, unknown> {
  const [id, source] = [attributes.id, attributes.source].map(identifierOf);
  return { specversion: "1.0", type: FAILURE, ...attributes, id, source, data };
}

/** For what comes with no id: the same each time that it is sent, to whichever replica. */
export function idFrom(...identity: unknown[]): string {
  return hash("sha256", JSON.stringify(identity)).slice(0, 32);
}

/** Nothing for a time that is unset or absurd, so that the time of arrival stands in. */
export function timeAt(milliseconds: number): string | undefined {
  return milliseconds > 0 && milliseconds < YEAR_10000 ? new Date(milliseconds).toISOString() : undefined;
}

/** Both ids are in hex. One of zeros means none. */
export function traceparentOf(traceId = "", spanId = "", isSampled = false): string | undefined {
  const isId = (id: string, length: number): boolean =>
    id.length === length && /^[\da-f]+$/i.test(id) && /[^0]/.test(id);
  if (!isId(traceId, 32)) return undefined;
  // The format needs a span, and the trace is worth keeping without one.
  const span = isId(spanId, 16) ? spanId : "f".repeat(16);
  return `00-${traceId}-${span}-${isSampled ? "01" : "00"}`.toLowerCase();
}

function identifierOf(text: string): string {
  return shorten(text, MAX_IDENTIFIER_LENGTH).replace(/[\p{Cc}\p{Cs}]/gu, " ");
}

import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { toEnvelope } from "@failform/error-envelope";
import type { Report } from "@failform/error-envelope/schema";
import { sanitize, shorten } from "@failform/error-envelope/text";
import { field, parseJson } from "./json.js";

export interface ReportOptions {
  /** What the failure is about: the job, execution, node or release. */
  subject?: string;
  /** Fills a missing top-level phase. */
  phase?: string;
  /** More values to mask in this report. */
  secrets?: Iterable<string>;
  /** The W3C trace context of the work that failed. By default `TRACEPARENT`. */
  traceparent?: string;
  /** Nothing caught the failure, and it ends the process. */
  crashed?: boolean;
}

export interface Origin {
  source: string;
  environment?: string;
  release?: string;
  secrets: string[];
}

const TRACEPARENT = /^[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})$/;

/** Builds a failure's report. Its stack is most of the cost, so one that is only counted goes without. */
export type Capture = (options: { stack: boolean }) => Report;

export function captureOf(thrown: unknown, origin: Origin, options: ReportOptions): Capture {
  const secrets = [...origin.secrets, ...(options.secrets ?? [])];
  // CloudEvents allows no control character in an attribute.
  const attribute = (value: unknown): string | undefined =>
    shorten(sanitize(String(value ?? ""), secrets).replace(/\s+/g, " "), 256).trim() || undefined;
  const traceparent = options.traceparent ?? process.env.TRACEPARENT;
  return ({ stack }) => ({
    specversion: "1.0",
    id: randomUUID(),
    source: origin.source,
    type: "failform.failure.v1",
    time: new Date().toISOString(),
    datacontenttype: "application/json",
    subject: attribute(options.subject),
    environment: attribute(origin.environment),
    release: attribute(origin.release),
    instance: attribute(hostname()),
    traceparent: traceOf(traceparent) && traceparent,
    crashed: options.crashed ? true : undefined,
    data: toEnvelope(thrown, { phase: options.phase, secrets, stack }),
  });
}

/** How many failures these reports stand for. */
export function countOf(reports: { count?: number }[]): number {
  return reports.reduce((sum, { count = 1 }) => sum + count, 0);
}

/** Nothing for a spool file that is damaged. */
export function parseReport(json: string): Report | undefined {
  const value = parseJson(json);
  return isReport(value) ? value : undefined;
}

export function traceOf(
  traceparent: string | undefined,
): { traceId: string; spanId: string; flags: number } | undefined {
  const [, traceId, spanId, flags = ""] = TRACEPARENT.exec(traceparent ?? "") ?? [];
  return traceId && spanId ? { traceId, spanId, flags: Number.parseInt(flags, 16) } : undefined;
}

// Enough to tell our own writing from a damaged file, without the cost of loading the schema.
function isReport(value: unknown): value is Report {
  const texts = [
    ...["id", "source", "time"].map((name) => field(value, name)),
    field(field(value, "data"), "message"),
  ];
  return texts.every((text) => typeof text === "string");
}

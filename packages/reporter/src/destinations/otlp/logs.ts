import { fingerprint, render, rootCause, summarize } from "@failform/error-envelope";
import type { Report } from "@failform/error-envelope/schema";
import { traceOf } from "../../report.js";

// The parts of OTLP's messages that are used, as its JSON encoding has them.
export interface ResourceLogs {
  resource: { attributes: Attribute[] };
  scopeLogs: [{ scope: { name: string }; logRecords: [LogRecord] }];
}

export interface LogRecord {
  timeUnixNano: string;
  observedTimeUnixNano: string;
  severityNumber: number;
  severityText: string;
  body: { stringValue: string };
  attributes: Attribute[];
  /** In hex, as is `spanId`. */
  traceId?: string;
  spanId?: string;
  flags?: number;
}

export interface Attribute {
  key: string;
  value: { stringValue: string } | { intValue: string } | { boolValue: boolean };
}

const SEVERITY_ERROR = 17;

/** A report as one log record, with the semantic conventions for exceptions. */
export function toResourceLogs(report: Report): ResourceLogs {
  const { data } = report;
  const root = rootCause(data);
  const record = {
    timeUnixNano: `${Date.parse(report.time)}000000`,
    observedTimeUnixNano: `${Date.parse(report.time)}000000`,
    severityNumber: SEVERITY_ERROR,
    severityText: "ERROR",
    body: { stringValue: summarize(data) },
    attributes: attributes({
      "exception.type": data.name,
      "exception.message": data.message,
      "exception.stacktrace": render(data, { verbose: true }),
      "log.record.uid": report.id,
      "failform.fingerprint": fingerprint(data),
      "failform.subject": report.subject,
      "failform.count": report.count ?? 1,
      "failform.last_time": report.lasttime,
      "failform.subjects": report.subjects,
      "failform.crashed": report.crashed,
      "failform.phase": data.phase,
      "failform.root_cause.name": root.name,
      "failform.root_cause.message": root.message,
      "failform.envelope": JSON.stringify(data),
    }),
    ...traceOf(report.traceparent),
  };
  const resource = attributes({
    "service.name": report.source,
    "service.version": report.release,
    "deployment.environment.name": report.environment,
    "host.name": report.instance,
    "vcs.ref.head.revision": report.commit,
    "cicd.pipeline.run.url.full": report.runurl,
  });
  return {
    resource: { attributes: resource },
    scopeLogs: [{ scope: { name: "@failform/reporter" }, logRecords: [record] }],
  };
}

function attributes(values: Record<string, string | number | boolean | null | undefined>): Attribute[] {
  return Object.entries(values).flatMap(([key, value]) => (value ? [{ key, value: anyValue(value) }] : []));
}

function anyValue(value: string | number | boolean): Attribute["value"] {
  if (typeof value === "boolean") return { boolValue: value };
  return typeof value === "number" ? { intValue: String(value) } : { stringValue: value };
}

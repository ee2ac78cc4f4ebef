import { unescape as decode } from "node:querystring";
import { fingerprint, render, rootCause, summarize } from "@failform/error-envelope";
import type { Report } from "@failform/error-envelope/schema";
import { field } from "../json.js";
import { traceOf } from "../report.js";
import { invalidDestination, type Transport } from "./destination.js";
import { checkHeaderValue, judge, post } from "./post.js";

const SEVERITY_ERROR = 17;

/** OTLP/HTTP logs in the JSON encoding, with the semantic conventions for exceptions. */
export function otlp(url: URL): Transport {
  const headers = {
    ...headersFrom("OTEL_EXPORTER_OTLP_HEADERS"),
    ...headersFrom("OTEL_EXPORTER_OTLP_LOGS_HEADERS"),
  };
  return {
    batchSize: 50,
    secrets: Object.entries(headers)
      .filter(([name]) => /auth|key|token|secret|team/.test(name))
      .map(([, value]) => value.replace(/^(?:Bearer|Basic) /i, "")),
    async send(reports, signal) {
      const body = JSON.stringify({ resourceLogs: reports.map(toResourceLogs) });
      const answer = await post(url, { ...headers, "content-type": "application/json" }, body, signal);
      const outcome = judge(answer);
      const partial = field(answer.body, "partialSuccess");
      const count = Number(field(partial, "rejectedLogRecords"));
      if (outcome.kind !== "delivered" || !(count > 0)) return outcome;
      return {
        ...outcome,
        refusals: { count, reason: String(field(partial, "errorMessage") ?? "no reason given") },
      };
    },
  };
}

function toResourceLogs(report: Report): object {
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
      "failform.phase": data.phase,
      "failform.root_cause.name": root.name,
      "failform.root_cause.message": root.message,
      "failform.envelope": JSON.stringify(data),
    }),
    ...traceOf(report.traceparent),
  };
  const resource = attributes({
    "service.name": report.source,
    "deployment.environment.name": report.environment,
    "host.name": report.instance,
  });
  return {
    resource: { attributes: resource },
    scopeLogs: [{ scope: { name: "@failform/reporter" }, logRecords: [record] }],
  };
}

function attributes(values: Record<string, string | null | undefined>): object[] {
  return Object.entries(values).flatMap(([key, value]) =>
    value ? [{ key, value: { stringValue: value } }] : [],
  );
}

function headersFrom(variable: string): Record<string, string> {
  const pairs = (process.env[variable] ?? "").split(",").filter((pair) => pair.trim());
  return Object.fromEntries(
    pairs.map((pair, index) => {
      const [, name, value = ""] = /^\s*([\w.-]+)\s*=(.*)$/s.exec(pair) ?? [];
      if (!name) throw invalidDestination(`entry ${index + 1} of ${variable} is not NAME=VALUE`);
      return [name.toLowerCase(), checkHeaderValue(decode(value.trim()), variable)];
    }),
  );
}

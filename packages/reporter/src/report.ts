import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { type Rule, recognise } from "@failform/diagnose";
import { type Envelope, toEnvelope } from "@failform/error-envelope";
import type { Report } from "@failform/error-envelope/schema";
import { sanitize, shorten } from "@failform/error-envelope/text";
import { field, parseJson } from "@failform/runtime/json";

/** What the caller knows of one failure. */
export interface ReportOptions {
  /** What the failure is about: the job, execution, node or release. */
  subject?: string;
  /** Fills a missing top-level phase. */
  phase?: string;
  /** Makes it one cause with all others of this key, whatever they say. */
  groupKey?: string;
  /** Flat facts for the top level, beside its own. */
  details?: Envelope["details"];
  /** More values to mask in this report. */
  secrets?: Iterable<string>;
  /** The W3C trace context of the work that failed. By default `TRACEPARENT`. */
  traceparent?: string;
  /** Nothing caught the failure, and it ends the process. */
  crashed?: boolean;
}

interface Origin {
  source: string;
  environment?: string;
  release?: string;
  secrets: string[];
  rules?: readonly Rule[];
}

const TRACEPARENT = /^[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})$/;

/** All that a count needs of a failure. It costs far less than a report, as it has no stack and no known cause. */
export type Outline = Pick<Report, "time" | "subject" | "crashed" | "data">;

/** One call of `report`, which is read only as far as it is needed. */
export class Capture {
  private readonly secrets: string[];

  constructor(
    private readonly thrown: unknown,
    private readonly origin: Origin,
    private readonly options: ReportOptions,
  ) {
    this.secrets = [...origin.secrets, ...(options.secrets ?? [])];
  }

  outline(): Outline {
    const { phase } = this.options;
    return this.outlineOf(
      toEnvelope(this.withAdditions(false), { phase, secrets: this.secrets, stack: false }),
    );
  }

  report(): Report {
    const { source, environment, release } = this.origin;
    const { time, subject, crashed, data } = this.outlineOf(this.envelope());
    const traceparent = this.options.traceparent ?? process.env.TRACEPARENT;
    return {
      specversion: "1.0",
      id: randomUUID(),
      source,
      type: "failform.failure.v1",
      time,
      datacontenttype: "application/json",
      subject,
      environment: this.attribute(environment),
      release: this.attribute(release),
      instance: this.attribute(hostname()),
      traceparent: traceOf(traceparent) && traceparent,
      crashed,
      data,
    };
  }

  envelope(stack = true): Envelope {
    const { phase } = this.options;
    return recognise(this.withAdditions(stack), {
      phase,
      secrets: this.secrets,
      stack,
      rules: this.origin.rules,
    });
  }

  /** What was thrown, with the call's key and details, which may name the culprit. Those are not yet masked. */
  private withAdditions(stack: boolean): unknown {
    const { groupKey, details } = this.options;
    if (!groupKey && !details) return this.thrown;
    const own = toEnvelope(this.thrown, { secrets: this.secrets, stack });
    return Object.assign(own, {
      groupKey: groupKey || own.groupKey,
      details: { ...details, ...own.details },
    });
  }

  private outlineOf(data: Envelope): Outline {
    const { subject, crashed } = this.options;
    return {
      time: new Date().toISOString(),
      subject: this.attribute(subject),
      crashed: crashed ? true : undefined,
      data,
    };
  }

  /** CloudEvents allows no control character in an attribute. */
  private attribute(value: unknown): string | undefined {
    return shorten(sanitize(String(value ?? ""), this.secrets).replace(/\s+/g, " "), 256).trim() || undefined;
  }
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

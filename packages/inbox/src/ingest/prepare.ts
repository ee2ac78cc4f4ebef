import type { Rule } from "@failform/diagnose";
import type { Envelope } from "@failform/error-envelope";
import { isSecretKey, sanitize, shorten } from "@failform/error-envelope/text";
import type { Arrival } from "../store/arrival.js";
import { sampleKey } from "../store/tables.js";
import { file } from "./file.js";
import type { Incoming } from "./incoming.js";

const READ_APART = new Set([
  "specversion",
  "id",
  "source",
  "type",
  "time",
  "data",
  "count",
  "lasttime",
  "subjects",
]);

/** Prepares the reports of one request. In an outage they are much alike, so what repeats is worked out once. */
export class Preparer {
  private readonly received = Date.now();
  private readonly labels = new Map<string, string>();

  constructor(
    private readonly secrets: string[] | undefined,
    private readonly rules: readonly Rule[] | undefined,
  ) {}

  /** Masks a report again, whatever its sender did, and works out what it is filed under. */
  prepare(incoming: Incoming): Arrival {
    const { received, secrets, rules } = this;
    const { specversion, id, type } = incoming;
    const source = this.label(incoming.source) || "unknown";
    const time = incoming.time ?? new Date(received).toISOString();
    const report: Record<string, unknown> = { specversion, id, source, type, time };
    for (const name of Object.keys(incoming)) {
      if (!READ_APART.has(name)) report[name] = this.attribute(name, incoming[name]);
    }
    const samples = [...new Set(incoming.subjects?.map((sample) => this.label(sample)))].filter(Boolean);
    if (incoming.count) report.count = incoming.count;
    if (incoming.lasttime) report.lasttime = incoming.lasttime;
    if (incoming.subjects) report.subjects = JSON.stringify(samples);
    const subject = String(report.subject ?? "");
    const filing = file(incoming.data, subject, { secrets, rules });
    const { data, root, grouping, hint, fingerprint, phase = "", fault = "" } = filing;
    report.data = data;

    const subjects = [...samples.toReversed(), subject].filter(Boolean);
    const first = Math.min(Date.parse(time), received);
    const last = incoming.lasttime ? Math.min(Date.parse(incoming.lasttime), received) : first;
    const row = {
      id,
      fingerprint,
      source,
      environment: String(report.environment ?? ""),
      phase: shorten(phase, 100),
      fault: shorten(fault, 100),
      subject,
      samples: samples.map(sampleKey).join(""),
      count: incoming.count ?? 1,
      time: Math.max(first, last),
      span: Math.max(last - first, 0),
      received,
      words:
        `${id}\n${subjects.join("\n")}\n${report.instance ?? ""}\n${report.traceparent ?? ""}${wordsOf(data)}`.toLowerCase(),
      report: JSON.stringify(report),
    };
    return { row, data, root, grouping, hint, subjects };
  }

  /** CloudEvents attributes are flat. */
  private attribute(name: string, value: unknown): unknown {
    if (typeof value === "string") return isSecretKey(name) ? "***" : this.label(value) || undefined;
    return typeof value === "object" ? undefined : value;
  }

  private label(text: string): string {
    const label = this.labels.get(text) ?? shorten(sanitize(text, this.secrets), 256);
    this.labels.set(text, label);
    return label;
  }
}

function wordsOf(level: Envelope): string {
  const { name, message, code = "", excerpt = "", details, cause, possibleCause, errors, suppressed } = level;
  let words = `\n${name}\n${message}\n${code}\n${excerpt}`;
  if (details) words += `\n${Object.values(details).join("\n")}`;
  if (cause) words += wordsOf(cause);
  if (possibleCause) words += wordsOf(possibleCause);
  return words + (errors?.map(wordsOf).join("") ?? "") + (suppressed?.map(wordsOf).join("") ?? "");
}

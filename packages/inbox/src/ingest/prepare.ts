import type { Rule } from "@failform/diagnose";
import { isSecretKey, sanitize, shorten } from "@failform/error-envelope/text";
import { searchableText } from "../search/words.js";
import type { Arrival, Item } from "../store/arrival.js";
import { type EventRow, sampleKey } from "../store/tables.js";
import { file } from "./file.js";
import {
  FAILURE,
  type Incoming,
  type IncomingEvent,
  type IncomingReport,
  messageOf,
  RECOVERY,
} from "./incoming.js";

type Attributes = Record<"id" | "source" | "time", string> & Record<string, unknown>;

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

const LINKS = new Set(["runurl", "runbookurl", "generatorurl"]);
const MAX_MESSAGE_LENGTH = 2000;
const MAX_URL_LENGTH = 2000;

/** Prepares the items of one request. In an outage they are much alike, so what repeats is worked out once. */
export class Preparer {
  private readonly received = Date.now();
  private readonly labels = new Map<string, string>();
  /** The recoveries so far that gave no time. */
  private readonly undated: EventRow[] = [];

  constructor(
    private readonly secrets: string[] | undefined,
    private readonly rules: readonly Rule[] | undefined,
  ) {}

  /** Masks an item again, whatever its sender did, and works out what it is filed under. */
  prepare(incoming: Incoming): Item {
    return incoming.type === FAILURE ? this.prepareReport(incoming) : this.prepareEvent(incoming);
  }

  private prepareReport(incoming: IncomingReport): Arrival {
    const { received, secrets, rules } = this;
    const report = this.attributesOf(incoming);
    const { id, source, time } = report;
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
      words: searchableText(report, subjects, data),
      report: JSON.stringify(report),
    };
    // What comes in one request shares its time of arrival, so there its place says which was later.
    for (const recovery of this.undated)
      if (recovery.source === source && subjects.includes(recovery.subject)) recovery.stated = received - 1;
    return { row, data, root, grouping, hint, subjects };
  }

  private prepareEvent(incoming: IncomingEvent): EventRow {
    const { received } = this;
    const event = this.attributesOf(incoming);
    const message = messageOf(incoming.data);
    if (message) event.data = { message: shorten(sanitize(message, this.secrets), MAX_MESSAGE_LENGTH) };
    const stated = Date.parse(event.time);
    const row: EventRow = {
      kind: incoming.type === RECOVERY ? "recovery" : "change",
      id: event.id,
      source: event.source,
      environment: String(event.environment ?? ""),
      subject: String(event.subject ?? ""),
      time: Math.min(stated, received),
      stated,
      received,
      event: JSON.stringify(event),
    };
    if (row.kind === "recovery" && !incoming.time) this.undated.push(row);
    return row;
  }

  private attributesOf(incoming: Incoming): Attributes {
    const { specversion, id, type } = incoming;
    const source = this.label(incoming.source) || "unknown";
    const time = incoming.time ?? new Date(this.received).toISOString();
    const attributes: Attributes = { specversion, id, source, type, time };
    for (const name of Object.keys(incoming)) {
      if (!READ_APART.has(name)) attributes[name] = this.attribute(name, incoming[name]);
    }
    return attributes;
  }

  /** CloudEvents attributes are flat. */
  private attribute(name: string, value: unknown): unknown {
    // Cut as a label is, it would lead nowhere.
    if (LINKS.has(name) && typeof value === "string")
      return shorten(sanitize(value, this.secrets), MAX_URL_LENGTH) || undefined;
    if (typeof value === "string") return isSecretKey(name) ? "***" : this.label(value) || undefined;
    return typeof value === "object" ? undefined : value;
  }

  private label(text: string): string {
    const label = this.labels.get(text) ?? shorten(sanitize(text, this.secrets), 256);
    this.labels.set(text, label);
    return label;
  }
}

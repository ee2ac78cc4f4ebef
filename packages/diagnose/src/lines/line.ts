import { cues } from "./cues.js";
import { COLLECTOR, KLOG, LEVEL } from "./prefix.js";
import { type LogRecord, readRecord } from "./record.js";

export type Severity = "fatal" | "error" | "warning" | "info";

export interface Line {
  /** As a terminal would show it. */
  shown: string;
  /** Without what a log collector put before it. Indentation is kept. */
  text: string;
  /** What it says: without indentation and level tags, and with a record's fields put into words. */
  body: string;
  severity?: Severity;
  record?: LogRecord;
  /** The program painted it red, as most do with errors alone. */
  isRed?: boolean;
}

/** Patterns see this much of a line, which bounds what any of them can cost. */
export const FOCUS_LENGTH = 1200;

const MAX_LENGTH = 2 ** 15;
const ESCAPES =
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*|\x1b[ -/]*[0-~]|[\0-\x08\v\f\x0e-\x1f\x7f\ufeff]|(?:travis_(?:time|fold)|section_(?:start|end)):\S*/g;

const RED = /\x1b\[(?:\d+;)?[39]1(?:;\d+)?m/;

export function readLine(raw: string, depth = 0): Line {
  const painted = visiblePart(raw);
  const visible = painted.replace(ESCAPES, "").replaceAll("\u00a0", " ").trimEnd();
  const shown = focus(visible, MAX_LENGTH);
  const start = COLLECTOR.exec(shown)?.[0].length ?? 0;
  const klog = KLOG.exec(shown.slice(start));
  const text = shown.slice(start + (klog?.[0].length ?? 0));
  const trimmed = text.trimStart();
  const tag = LEVEL.exec(trimmed);
  const body = trimmed.slice(tag?.[0].length);
  // A record is read whole, as one of its fields may hold a long trace.
  const record = readRecord(visible.slice(shown.length - body.length));
  if (record?.collected !== undefined && depth < 2) {
    const inner = readLine(record.collected, depth + 1);
    return { ...inner, severity: inner.severity ?? severityOf(record.level) };
  }
  const level = record?.level ?? klog?.[1] ?? tag?.slice(1).find(Boolean) ?? (record?.error && "error");
  const severity = severityOf(level);
  return {
    shown,
    text,
    body: record ? focus(record.summary, MAX_LENGTH) : body,
    severity,
    record,
    isRed: RED.test(painted),
  };
}

/** At most about `max` characters of a long line: its head, its loudest word of failure, and its tail. */
export function focus(text: string, max = FOCUS_LENGTH): string {
  if (text.length <= max) return text;
  const part = max >> 2;
  const [head, tail] = [text.slice(0, part), text.slice(-2 * part)];
  const { weight, end } = cues().heaviest(text, part - 30, text.length - 2 * part + 30);
  if (weight <= 1 || weight < cues().heaviest(tail).weight) return `${head} … ${tail}`;
  return `${head} … ${text.slice(Math.max(part, end - part / 2), end + part / 2)} … ${tail}`;
}

/** A carriage return lets a progress bar overwrite the line. A failure that was overwritten still counts. */
function visiblePart(raw: string): string {
  const first = raw.indexOf("\r");
  if (first < 0 || first === raw.length - 1) return raw;
  let visible = "";
  let heaviest = 0;
  for (const part of raw.split("\r")) {
    const weight = Math.max(cues().heaviest(part).weight, 1);
    if (weight < heaviest || part.replace(ESCAPES, "").trim() === "") continue;
    [visible, heaviest] = [part, weight];
  }
  return visible;
}

function severityOf(level: string | undefined): Severity | undefined {
  if (level === undefined) return undefined;
  if (/^(?:f|c$|crit|emerg|alert|d?panic)/i.test(level)) return "fatal";
  if (/^(?:e|severe)/i.test(level)) return "error";
  return /^[w#]/i.test(level) ? "warning" : "info";
}

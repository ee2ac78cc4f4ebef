import { pattern } from "../patterns.js";
import { cues } from "./cues.js";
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
}

/** Patterns see this much of a line, which bounds what any of them can cost. */
export const FOCUS_LENGTH = 1200;

const MAX_LENGTH = 2 ** 15;
const ESCAPES =
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*|\x1b[ -/]*[0-~]|[\0-\x08\v\f\x0e-\x1f\x7f\ufeff]|(?:travis_(?:time|fold)|section_(?:start|end)):\S*/g;

const CLOCK = String.raw`\d\d:\d\d:\d\d(?:[.,]\d+)?`;
const DATE_TIME = String.raw`\d{4}[-/]\d\d[-/]\d\d[T ]${CLOCK}(?:Z| ?[+-]\d\d:?\d\d| UTC)?`;
const PROCESS = String.raw` [\w.-]+ (?:[\w.@/()-]+\[\d+\]|kernel):`;
const COLLECTORS = [
  String.raw`(?:[A-Z][a-z]{2} [ \d]\d ${CLOCK}|${DATE_TIME}|\[ *\d+\.\d+\])${PROCESS}`,
  String.raw`[A-Z][a-z]{2} [ \d]\d ${CLOCK}(?: [\w.-]+ [\w.-]+:)?`,
  // Go's log package, with the place of the call.
  String.raw`\d{4}/\d\d/\d\d ${CLOCK} [\w./-]+\.go:\d+:`,
  String.raw`${DATE_TIME}(?: std(?:out|err) [FP]|:| -| \[\d+\])?`,
  String.raw`\[(?:${DATE_TIME}|${CLOCK}| *\d+\.\d{6})\]:?`,
  CLOCK,
  // BuildKit, Compose, `kubectl logs --prefix` and git.
  String.raw`#\d+ \d+\.\d+|[a-z][\w.-]*[_-]\d+ +\||\[pod/[\w./-]+\]|remote:`,
];
const COLLECTOR = new RegExp(`^(?:(?:${COLLECTORS.join("|")})(?:[ \\t]|$)){1,3}`);
const KLOG = /^([IWEF])\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ [\w.-]+:\d+\] ?/;
const THREAD = /\[[\w .-]{1,40}\] +/;
const COMMON_LEVEL = {
  bracketed: /\[ ?(fatal|crit|emerg|error|warn|warning|info|debug|notice) ?\]:?/,
  capitals: /(FATAL|CRITICAL|SEVERE|ERROR|WARN|WARNING|INFO|DEBUG|TRACE)(?=[ \t])(?: +[-|])?/,
  logrus: /(FATA|ERRO|WARN|INFO|DEBU)\[[^\]]*\]/,
};
const TOOLS_LEVEL = {
  npm: /(?:npm|gyp) (ERR!|error|WARN|warn|info|notice|http|verb)/,
  githubActions: /##\[(error|warning)\]|::(error|warning)[^:]*::/,
  pytest: /(E)(?= {3})/,
  yarn: /(error|info|warning)(?= [A-Z])/,
};
const LEVEL = pattern`^(?:${THREAD}?${COMMON_LEVEL}|${TOOLS_LEVEL})\s*`;
const LEVEL_IN_CAPITALS = /^\[(FATAL|CRITICAL|ERROR|WARN|WARNING|INFO|DEBUG) ?\]:?\s*/;

export function readLine(raw: string, depth = 0): Line {
  const visible = visiblePart(raw).replace(ESCAPES, "").replaceAll("\u00a0", " ").trimEnd();
  const shown = focus(visible, MAX_LENGTH);
  const start = COLLECTOR.exec(shown)?.[0].length ?? 0;
  const klog = KLOG.exec(shown.slice(start));
  const text = shown.slice(start + (klog?.[0].length ?? 0));
  const trimmed = text.trimStart();
  const tag = LEVEL_IN_CAPITALS.exec(trimmed) ?? LEVEL.exec(trimmed);
  const body = trimmed.slice(tag?.[0].length);
  // A record is read whole, as one of its fields may hold a long trace.
  const record = readRecord(visible.slice(shown.length - body.length));
  if (record?.collected !== undefined && depth < 2) {
    const inner = readLine(record.collected, depth + 1);
    return { ...inner, severity: inner.severity ?? severityOf(record.level) };
  }
  const severity = severityOf(record?.level ?? klog?.[1] ?? tag?.slice(1).find(Boolean));
  return { shown, text, body: record ? focus(record.summary, MAX_LENGTH) : body, severity, record };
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
  if (/^(?:f|crit|emerg|alert|d?panic)/i.test(level)) return "fatal";
  if (/^(?:e|severe)/i.test(level)) return "error";
  return /^w/i.test(level) ? "warning" : "info";
}

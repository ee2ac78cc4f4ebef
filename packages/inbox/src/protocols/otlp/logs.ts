import { randomUUID } from "node:crypto";
import type { Envelope } from "@failform/error-envelope";
import { parseJson } from "@failform/runtime/json";
import { failures } from "../../failures/table.js";
import { messageOf } from "../../ingest/incoming.js";
import { MAX_REPORTS, type Part, TOO_MANY } from "../../ingest/parts.js";
import { type Attributes, idFrom, traceparentOf } from "../attributes.js";
import { bounded, type LogFacts, MAX_TEXT_LENGTH, pairsIn, readLog, routeOf } from "./conventions.js";
import { firstLine, readException, readTraceback, type Told } from "./exception.js";
import { Identities } from "./identity.js";
import { type Origin, readItems } from "./items.js";
import { reportFrom, withDetails } from "./report.js";
import { ANY_VALUE, LOG_RECORD, LOGS } from "./wire/fields.js";
import type { Message } from "./wire/message.js";

const SEVERITY_ERROR = 17;
const SEVERE = /^(?:SEVERITY_NUMBER_)?(?:err|fatal|crit|severe|alert|emerg|d?panic)/i;
// Some bridges give their own name in place of the logger's.
const BRIDGE = /opentelemetry/;
const SKIPPED = { skipped: "log" };

/** One report for each record of severity ERROR and above. */
export function readLogs(request: Message): Iterable<Part> {
  const identities = new Identities();
  let room = MAX_REPORTS;
  return readItems(request, LOGS, (record, origin) => {
    if (severityOf(record) < SEVERITY_ERROR) return SKIPPED;
    if (room === 0) return TOO_MANY;
    const item = convert(record, origin(), identities);
    room--;
    return { item };
  });
}

function severityOf(record: Message): number {
  const number = record.enumerated(LOG_RECORD.severityNumber, severityNamed);
  return number || severityNamed(record.text(LOG_RECORD.severityText) ?? "");
}

function severityNamed(name: string): number {
  if (SEVERE.test(name)) return SEVERITY_ERROR;
  return name.endsWith("_UNSPECIFIED") ? 0 : 1;
}

function convert(record: Message, { resource, scope }: Origin, identities: Identities): unknown {
  const body = record.message(LOG_RECORD.body);
  const facts = readLog([...pairsIn(body), ...record.list(LOG_RECORD.attributes)]);
  const time = record.time(LOG_RECORD.time) || record.time(LOG_RECORD.observedTime);
  const traceId = record.id(LOG_RECORD.traceId);
  const isSampled = record.fixed32(LOG_RECORD.flags) % 2 === 1;
  const traceparent = traceparentOf(traceId, record.id(LOG_RECORD.spanId), isSampled);
  const text = bounded(body?.text(ANY_VALUE.text), MAX_TEXT_LENGTH) ?? facts.text;
  // With no time, a retry cannot be told from the same thing happening again.
  const ownId = (): string =>
    facts.uid ?? (time ? identities.numbered(idFrom(`${time}`, resource, scope, text, facts)) : randomUUID());

  const envelope = facts.envelope && parseJson(facts.envelope);
  if (messageOf(envelope))
    return reportFrom(resource, time, { id: ownId(), traceparent, ...ownAttributes(facts) }, envelope);

  const told = tell(facts, text ?? bounded(record.text(LOG_RECORD.eventName)));
  const id = traceparent ? identities.inTrace(traceId, resource.service, told) : ownId();
  const route = routeOf(facts);
  const data = withDetails({ ...told.envelope, stack: told.envelope.stack ?? frameOf(facts) }, { route });
  return reportFrom(
    resource,
    time,
    { id, subject: route ?? (BRIDGE.test(scope ?? "") ? undefined : scope), traceparent },
    data,
  );
}

/** What the reporter adds to a record, so that it can be the same report again. */
function ownAttributes({ subject, count, lasttime, subjects, crashed }: LogFacts): Partial<Attributes> {
  return {
    datacontenttype: "application/json",
    subject,
    count: Number(count) > 1 ? Number(count) : undefined,
    lasttime,
    subjects,
    crashed: crashed === "true" || undefined,
  };
}

function tell({ type, message, stacktrace, error: attached }: LogFacts, text: string | undefined): Told {
  // Some loggers only flag the record with it.
  const error = attached === "true" || attached === "false" ? undefined : attached;
  if (type || message || (stacktrace && !error)) {
    const told = readException({ type, message: message ?? error, stacktrace }, text);
    const said = text && firstLine(text);
    const excerpt = said && !told.envelope.message.includes(said) ? said : undefined;
    return { ...told, envelope: { ...told.envelope, excerpt } };
  }
  const told = error ? readException({ message: error, stacktrace }) : readTraceback(text ?? "");
  if (told) return text ? { ...told, envelope: logged(firstLine(text), told.envelope) } : told;
  const envelope = logged(text ?? "an error was logged with no message");
  return { envelope, words: envelope.message, isProse: true };
}

function logged(message: string, cause?: Envelope): Envelope {
  return cause && message.includes("Traceback (most")
    ? cause
    : failures.envelope("LoggedError", message, { cause });
}

/** Where the logger was called. */
function frameOf({ function: name, file, line }: LogFacts): string | undefined {
  const place = file && (line ? `${file}:${line}` : file);
  const frame = name && place ? `${name} (${place})` : (name ?? place);
  return frame && `    at ${frame}`;
}

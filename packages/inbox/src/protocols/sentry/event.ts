// Only the fields that are named in this folder are read. So no request, user, variable or breadcrumb is stored.
import { randomUUID } from "node:crypto";
import type { Rule } from "@failform/diagnose";
import type { Envelope } from "@failform/error-envelope";
import { field } from "@failform/runtime/json";
import { failures } from "../../failures/table.js";
import { messageOf } from "../../ingest/incoming.js";
import { listOf, textOf } from "../../ingest/json.js";
import type { Part } from "../../ingest/parts.js";
import { reportOf, timeAt, traceparentOf } from "../attributes.js";
import type { Sent } from "../protocol.js";
import { chainOf } from "./exceptions.js";
import { exceptionsIn, type SentryEvent, tagOf, transactionOf } from "./fields.js";
import { groupKeyOf } from "./fingerprint.js";
import { evidenceOf, looseStacktrace } from "./frames.js";
import { loggedMessage } from "./message.js";

export interface Context {
  params: Sent["params"];
  rules: readonly Rule[] | undefined;
  /** The envelope's `event_id`. */
  id?: unknown;
}

const UUID = /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i;
const LACKS_ZONE = /[T ]\d\d:\d\d(?::[\d.]+)?$/;
// Sentry's convention for a release is `package@version`.
const PACKAGE = /^(@?[^@]+)@/;

export function fromEvent(event: SentryEvent, { params, rules, id: outerId }: Context): Part {
  const given = textOf(outerId) ?? textOf(event.event_id) ?? randomUUID();
  const id = UUID.test(given) ? given.replaceAll("-", "").toLowerCase() : given;
  const trace = field(event.contexts, "trace");
  const attributes = {
    id,
    source: sourceOf(event, params),
    time: timeOf(event.timestamp),
    subject: transactionOf(event),
    environment: textOf(event.environment),
    release: textOf(event.release),
    instance: textOf(event.server_name),
    traceparent: traceparentOf(textOf(field(trace, "trace_id")), textOf(field(trace, "span_id"))),
    crashed: hasCrashed(event) || undefined,
  };
  const ours = field(event.extra, "envelope");
  if (messageOf(ours) && tagOf(event, "source"))
    return { item: { ...reportOf(attributes, ours), ...ownAttributes(event) } };
  const failure = failureIn(event);
  if (!failure) return { detail: "the event has neither an exception nor a message" };
  const data = { ...failure, phase: phaseOf(event), details: detailsOf(event) };
  return { item: reportOf(attributes, { ...data, groupKey: groupKeyOf(event, data, rules) }) };
}

function failureIn(event: SentryEvent): Envelope | undefined {
  const thrown = chainOf(event);
  const message = loggedMessage(event);
  if (!message) return thrown;
  if (!thrown)
    return failures.envelope("LoggedError", message, evidenceOf(looseStacktrace(event), event.platform));
  // Many SDKs fill the message in from the exception.
  const isRepeat = [thrown.message, `${thrown.name}: ${thrown.message}`].includes(message.trim());
  return isRepeat ? thrown : failures.envelope("LoggedError", message, { cause: thrown });
}

function phaseOf(event: SentryEvent): string | null {
  if (hasCrashed(event)) return "uncaught";
  // A browser's `request` is its page.
  return textOf(field(event.request, "method")) ? "request" : null;
}

function detailsOf(event: SentryEvent): Envelope["details"] {
  const texts = { route: transactionOf(event), level: textOf(event.level), logger: textOf(event.logger) };
  const details: Envelope["details"] = isUnhandled(event) ? { handled: false } : {};
  for (const [name, text] of Object.entries(texts)) if (text) details[name] = text;
  return details;
}

/** An event does not say which service it is from. */
function sourceOf(event: SentryEvent, { service, project = "" }: Sent["params"]): string {
  const named = service || (/\D/.test(project) ? project : undefined);
  return (
    named ?? tagOf(event, "service") ?? PACKAGE.exec(textOf(event.release) ?? "")?.[1] ?? `sentry-${project}`
  );
}

/** Seconds, or RFC 3339, which some SDKs write in UTC without saying so. */
function timeOf(timestamp: unknown): string | undefined {
  if (typeof timestamp === "number") return timeAt(timestamp * 1000);
  const text = textOf(timestamp) ?? "";
  return timeAt(Number(text) * 1000 || Date.parse(LACKS_ZONE.test(text) ? `${text}Z` : text));
}

function isUnhandled(event: SentryEvent): boolean {
  return exceptionsIn(event).some(({ mechanism }) => field(mechanism, "handled") === false);
}

/** What a web framework catches is unhandled too, and ends only the request. */
function hasCrashed(event: SentryEvent): boolean {
  const byHook = exceptionsIn(event).some(({ mechanism }) => field(mechanism, "type") === "excepthook");
  return byHook || (event.level === "fatal" && isUnhandled(event));
}

/** What our own reporter has no field of Sentry's for. */
function ownAttributes(event: SentryEvent): Record<string, unknown> {
  const subjects = listOf(field(event.extra, "subjects"));
  return {
    source: tagOf(event, "source"),
    subject: tagOf(event, "subject"),
    commit: tagOf(event, "commit"),
    runurl: field(event.extra, "runurl"),
    count: field(event.extra, "count"),
    lasttime: field(event.extra, "lasttime"),
    subjects: subjects.length > 0 ? JSON.stringify(subjects.map(textOf).filter(Boolean)) : undefined,
  };
}

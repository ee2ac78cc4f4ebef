import { randomUUID } from "node:crypto";
import type { Rule } from "@failform/diagnose";
import type { Envelope } from "@failform/error-envelope";
import { field } from "@failform/runtime/json";
import { failures } from "../../failures/table.js";
import { textOf } from "../../ingest/json.js";
import type { Part } from "../../ingest/parts.js";
import { reportOf } from "../attributes.js";
import type { Sent } from "../protocol.js";
import { chainOf } from "./exceptions.js";
import { readFields, type SentryEvent, tagOf } from "./fields.js";
import { groupKeyOf } from "./fingerprint.js";
import { evidenceOf } from "./frames.js";
import { fromOurReporter } from "./our-reporter.js";

export interface Context {
  params: Sent["params"];
  rules: readonly Rule[] | undefined;
  /** The envelope's `event_id`. */
  id?: unknown;
}

const UUID = /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i;
// Sentry's convention for a release is `package@version`.
const PACKAGE = /^(@?[^@]+)@/;

export function fromEvent(json: Record<string, unknown>, { params, rules, id: outerId }: Context): Part {
  const event = readFields(json);
  const { time, transaction, environment, release, serverName, traceparent } = event;
  const id = textOf(outerId) ?? event.id ?? randomUUID();
  const attributes = {
    id: UUID.test(id) ? id.replaceAll("-", "").toLowerCase() : id,
    source: sourceOf(event, params),
    time,
    subject: transaction.name,
    environment,
    release,
    instance: serverName,
    traceparent,
    crashed: hasCrashed(event) || undefined,
  };
  const ours = fromOurReporter(event, json.extra);
  if (ours) return { item: { ...reportOf(attributes, undefined), ...ours } };
  const failure = failureIn(event);
  if (!failure) return { detail: "the event has neither an exception nor a message" };
  const data = { ...failure, phase: phaseOf(event), details: detailsOf(event) };
  return { item: reportOf(attributes, { ...data, groupKey: groupKeyOf(event, data, rules) }) };
}

function failureIn(event: SentryEvent): Envelope | undefined {
  const { message, stacktrace, platform } = event;
  const thrown = chainOf(event);
  if (!message) return thrown;
  if (!thrown) return failures.envelope("LoggedError", message, evidenceOf(stacktrace, platform));
  // Many SDKs fill the message in from the exception.
  const isRepeat = [thrown.message, `${thrown.name}: ${thrown.message}`].includes(message.trim());
  return isRepeat ? thrown : failures.envelope("LoggedError", message, { cause: thrown });
}

function phaseOf(event: SentryEvent): string | null {
  if (hasCrashed(event)) return "uncaught";
  return event.isOfRequest ? "request" : null;
}

function detailsOf(event: SentryEvent): Envelope["details"] {
  const { level, logger } = event;
  const { route } = event.transaction;
  const details: Envelope["details"] = isUnhandled(event) ? { handled: false } : {};
  for (const [name, text] of Object.entries({ route, level, logger })) if (text) details[name] = text;
  return details;
}

/** An event does not say which service it is from. */
function sourceOf(event: SentryEvent, { service, project = "" }: Sent["params"]): string {
  const named = service || (/\D/.test(project) ? project : undefined);
  return named ?? tagOf(event, "service") ?? PACKAGE.exec(event.release ?? "")?.[1] ?? `sentry-${project}`;
}

function isUnhandled({ exceptions }: SentryEvent): boolean {
  return exceptions.some(({ mechanism }) => field(mechanism, "handled") === false);
}

/** What a web framework catches is unhandled too, and ends only the request. */
function hasCrashed(event: SentryEvent): boolean {
  const byHook = field(event.exceptions.at(-1)?.mechanism, "type") === "excepthook";
  return byHook || (event.level === "fatal" && isUnhandled(event));
}

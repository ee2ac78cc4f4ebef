import { canonicalHost } from "@failform/error-envelope/text";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { traceparentOf } from "../attributes.js";
import {
  bounded,
  MAX_TEXT_LENGTH,
  type Resource,
  readEvent,
  readSpan,
  type SpanFacts,
} from "./conventions.js";
import type { Exception } from "./exception.js";
import { EVENT, SPAN, STATUS } from "./wire/fields.js";
import { Malformed, type Message } from "./wire/message.js";

export interface FailedSpan {
  resource: Resource;
  traceId: string;
  spanId: string;
  parentSpanId: string;
  name: string | undefined;
  /** A `call` goes out to a server, and an `entry` is where the service's work began. */
  role: "call" | "entry" | "inner";
  endTime: bigint;
  /** Of its status. */
  description: string | undefined;
  facts: SpanFacts;
  /** Whom a call went to. */
  peer: { server: string; port: number | undefined } | undefined;
  exceptions: (Exception & { time: bigint })[];
}

// In the order of their numbers.
const CODES = ["UNSET", "OK", "ERROR"].map((name) => `STATUS_CODE_${name}`);
const KINDS = ["UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"].map(
  (name) => `SPAN_KIND_${name}`,
);
const WEB_PORTS: Partial<Record<string, number>> = { "http:": 80, "https:": 443 };
// Some instrumentations name a span for its whole URL.
const QUERY = /\?[^\s=]{1,200}=\S*/;

export function hasFailed(span: Message): boolean {
  const code = span.message(SPAN.status)?.enumerated(STATUS.code, (name) => CODES.indexOf(name));
  return CODES[code ?? 0] === "STATUS_CODE_ERROR";
}

export function readFailedSpan(span: Message, resource: Resource): FailedSpan {
  const traceId = span.id(SPAN.traceId);
  if (!traceparentOf(traceId))
    throw new Malformed("traceId must be 16 bytes, not all zero, and in JSON in hex");
  const parentSpanId = span.id(SPAN.parentSpanId);
  const role = roleOf(span, parentSpanId);
  const facts = readSpan(span.list(SPAN.attributes));
  return {
    resource,
    traceId,
    spanId: span.id(SPAN.spanId),
    parentSpanId,
    name: bounded(span.text(SPAN.name))?.replace(QUERY, ""),
    role,
    endTime: span.time(SPAN.endTime),
    description: bounded(span.message(SPAN.status)?.text(STATUS.message), MAX_TEXT_LENGTH),
    facts,
    peer: role === "call" ? peerOf(facts) : undefined,
    exceptions: span
      .list(SPAN.events)
      .filter((event) => event.text(EVENT.name) === "exception")
      .map((event) => ({ ...readEvent(event.list(EVENT.attributes)), time: event.time(EVENT.time) }))
      .filter(({ type, message, stacktrace }) => type ?? message ?? stacktrace),
  };
}

export function addressOf({ peer }: FailedSpan): string | undefined {
  return peer?.port ? `${peer.server}:${peer.port}` : peer?.server;
}

function roleOf(span: Message, parentSpanId: string): FailedSpan["role"] {
  const kind = KINDS[span.enumerated(SPAN.kind, (name) => KINDS.indexOf(name))] ?? "";
  if (/CLIENT|PRODUCER/.test(kind)) return "call";
  return /SERVER|CONSUMER/.test(kind) || !/[^0]/.test(parentSpanId) ? "entry" : "inner";
}

function peerOf({ server, port, url }: SpanFacts): FailedSpan["peer"] {
  const called = url ? ignoringErrors(() => new URL(url)) : undefined;
  const host = server ?? called?.hostname;
  if (!host) return undefined;
  return {
    // It may be a socket's path, or hold the port already.
    server: host.includes("::") ? canonicalHost(host) : host,
    port: Number(port ?? called?.port) || WEB_PORTS[called?.protocol ?? ""],
  };
}

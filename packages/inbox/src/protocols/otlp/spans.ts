import { groupBy } from "@failform/runtime/group-by";
import { failures } from "../../failures/table.js";
import { MAX_REPORTS, PAUSE, type Part, TOO_MANY } from "../../ingest/parts.js";
import { traceparentOf } from "../attributes.js";
import { routeOf } from "./conventions.js";
import { readException, type Told } from "./exception.js";
import { addressOf, type FailedSpan, hasFailed, readFailedSpan } from "./failed-span.js";
import { Identities } from "./identity.js";
import { readItems } from "./items.js";
import { reportFrom, withDetails } from "./report.js";
import { TRACES } from "./wire/fields.js";
import type { Message } from "./wire/message.js";
import { pairWithCalls, type Telling } from "./wrappers.js";

const SKIPPED = { skipped: "span" };

/** One report for each exception of a failed span, or for the span if it has none. */
export function* readSpans(request: Message): Generator<Part> {
  const failed: FailedSpan[] = [];
  let room = MAX_REPORTS;
  yield* readItems(request, TRACES, (item, origin) => {
    if (!hasFailed(item)) return SKIPPED;
    if (room === 0) return TOO_MANY;
    const span = readFailedSpan(item, origin().resource);
    const reports = span.exceptions.length || 1;
    if (reports > room) return TOO_MANY;
    room -= reports;
    failed.push(span);
    return PAUSE;
  });
  const parents = new Set(failed.map((span) => keyOf(span, span.parentSpanId)));
  const hasFailedChild = (span: FailedSpan): boolean => parents.has(keyOf(span, span.spanId));
  const identities = new Identities();
  // The first to tell of an exception is the one that is kept, and the innermost span knows whom it called.
  // Times cannot say which that is: Node's SDK may end a span after its parent.
  const innermostFirst = [
    ...failed.filter((span) => span.role === "call"),
    ...failed.filter((span) => span.role !== "call" && !hasFailedChild(span)),
    ...failed.filter((span) => span.role !== "call" && hasFailedChild(span)),
  ];
  for (const spans of groupBy(innermostFirst, (span) => keyOf(span, "")).values()) {
    const tellings: Telling[] = [];
    for (const span of spans) {
      if (span.exceptions.length === 0)
        tellings.push({
          span,
          told: tellStatus(span),
          time: span.endTime,
          isEcho: mayBeEcho(span, hasFailedChild(span)),
        });
      for (const { time, ...exception } of span.exceptions) {
        tellings.push({ span, told: readException(exception), time: time || span.endTime, isEcho: false });
        yield PAUSE;
      }
    }
    pairWithCalls(tellings);
    // An echo must not take the id of what it passes on.
    for (const telling of tellings.toSorted((a, b) => Number(a.isEcho) - Number(b.isEcho)))
      yield { item: convert(telling, identities), echoOf: telling.isEcho ? telling.span.traceId : undefined };
  }
}

function keyOf({ resource, traceId }: FailedSpan, spanId: string): string {
  return `${traceId} ${spanId} ${resource.service?.slice(0, 256)}`;
}

/** Whether a span with no exception may only be passing on what failed within it. */
function mayBeEcho({ role, description }: FailedSpan, hasFailedChild: boolean): boolean {
  return hasFailedChild || role === "entry" || (role === "inner" && !description);
}

function convert({ span, told, time }: Telling, identities: Identities): unknown {
  const { resource, traceId, spanId, name, facts, peer } = span;
  const id = identities.inTrace(traceId, resource.service, told, addressOf(span));
  const status = failingStatus(span);
  // `server`, `port` and `status` name a culprit, which must never be the service that was only answering.
  const call = span.role === "call" ? { ...peer, status } : { ...peer, responseStatus: status };
  const data = withDetails(told.envelope, { route: routeOf(facts), ...call });
  return reportFrom(
    resource,
    time,
    { id, subject: name, traceparent: traceparentOf(traceId, spanId, true) },
    data,
  );
}

function tellStatus(span: FailedSpan): Told {
  const { name = "a span", description, facts } = span;
  const status = failingStatus(span);
  const code = facts.errorType === facts.status || facts.errorType === "_OTHER" ? undefined : facts.errorType;
  const answered = status && `${addressOf(span) ?? routeOf(facts) ?? name} answered ${status}`;
  const words = description ?? (answered || `${name} failed`);
  return { envelope: failures.envelope("SpanFailed", words, { code }), words };
}

function failingStatus({ facts: { status = "" } }: FailedSpan): number | undefined {
  return /^[45]\d\d$/.test(status) ? Number(status) : undefined;
}

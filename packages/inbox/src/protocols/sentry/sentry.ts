import type { Rule } from "@failform/diagnose";
import { isObject } from "../../ingest/incoming.js";
import { readBoundedJson } from "../../ingest/json.js";
import type { Part, Refusal } from "../../ingest/parts.js";
import { unpackAtOnce } from "../../ingest/unpack.js";
import type { Answer, Outcome, Protocol, Sent } from "../protocol.js";
import { readEnvelope } from "./envelope.js";
import { type Context, fromEvent } from "./event.js";
import { keyInEnvelope, keyInRequest } from "./key.js";

const MAX_EVENT_BYTES = 4 * 2 ** 20;
const MAX_BRACKETS = 100_000;
const MAX_ENVELOPE_BYTES = 16 * 2 ** 20;
// An SDK drops what happens while it backs off, so the time is short.
const BACK_OFF = "1::organization";
// zlib's header, in base64.
const PACKED_TEXT = /^e[AFJN]/;
const SKIPPED_KINDS = new Set([
  ...["attachment", "check_in", "client_report", "feedback", "log", "profile", "replay_event"],
  ...["replay_recording", "session", "sessions", "span", "transaction", "user_report"],
]);

const common = { name: "sentry", isForBrowsers: true, tokenIn: keyInRequest, answer, refusal };

export const sentryEnvelope: Protocol = {
  ...common,
  paths: pathsOf("envelope"),
  maxBytes: MAX_ENVELOPE_BYTES,
  tokenInBody: keyInEnvelope,
  *read(body, { params }, rules): Iterable<Part> {
    const envelope = readEnvelope(body);
    if ("status" in envelope) return yield envelope;
    const { header, items } = envelope;
    // The header's id outranks the event's own, but cannot stand for several.
    const isSingle = items.filter((item) => "detail" in item || item.type === "event").length === 1;
    const context = { params, rules, id: isSingle ? header.event_id : undefined };
    for (const item of items) {
      if ("detail" in item) yield item;
      else yield item.type === "event" ? readEvent(item.payload, context) : skip(item.type);
    }
  },
};

/** What SDKs sent to before there were envelopes: one event. */
export const sentryStore: Protocol = {
  ...common,
  paths: pathsOf("store"),
  maxBytes: MAX_EVENT_BYTES,
  read(body: Buffer, { params }: Sent, rules: readonly Rule[] | undefined): Part[] {
    // The Raven clients compress it and write that in base64, with no header to say so.
    if (!PACKED_TEXT.test(body.toString("latin1", 0, 2))) return [readEvent(body, { params, rules })];
    const bytes = Buffer.from(body.toString("latin1"), "base64");
    const event = unpackAtOnce({ bytes, encoding: "deflate", maxBytes: MAX_EVENT_BYTES });
    if (!("status" in event)) return [readEvent(event, { params, rules })];
    return [
      {
        detail: `the event is neither JSON, nor zlib in base64 that unpacks to ${MAX_EVENT_BYTES} bytes or less`,
      },
    ];
  },
};

/** SDKs insist on a number for the project, so a folder before it in the DSN may name the service. */
function pathsOf(endpoint: string): string[] {
  return ["", "/:service"].flatMap((folder) =>
    ["/", ""].map((end) => `${folder}/api/:project/${endpoint}${end}`),
  );
}

function readEvent(payload: Buffer, context: Context): Part {
  if (payload.length > MAX_EVENT_BYTES)
    return { detail: `the event is over the limit of ${MAX_EVENT_BYTES} bytes` };
  const read = readBoundedJson(payload, MAX_BRACKETS);
  if ("problem" in read) return { detail: `the event ${read.problem}` };
  if (!isObject(read.json)) return { detail: "the event is not a JSON object" };
  const { type } = read.json;
  return typeof type === "string" && SKIPPED_KINDS.has(type) ? skip(type) : fromEvent(read.json, context);
}

function skip(type: string): Part {
  return { skipped: SKIPPED_KINDS.has(type) ? type : "other" };
}

function answer({ ids: [id], rejected, problem }: Outcome): Answer {
  if (problem) return refusal({ status: 400, detail: problem });
  return { status: 200, body: { id, rejected: rejected.length > 0 ? rejected : undefined } };
}

function refusal({ status, detail: given }: Refusal): Answer {
  const detail = status === 401 ? "the DSN's key must be a send token of this inbox" : given;
  // SDKs log this header, and heed the other whatever the status.
  const headers: Record<string, string> = { "x-sentry-error": detail.replace(/[^ -~]/g, "?") };
  if (status === 429 || status === 503) headers["x-sentry-rate-limits"] = BACK_OFF;
  return { status, headers, body: { detail } };
}

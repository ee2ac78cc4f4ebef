// OTLP over HTTP: https://opentelemetry.io/docs/specs/otlp/
import type { Part, Refusal } from "../../ingest/parts.js";
import type { Protocol, Sent } from "../protocol.js";
import { exportResponse, JSON_TYPE, mediaTypeOf, PROTOBUF_TYPE, statusResponse } from "./answers.js";
import { readLogs } from "./logs.js";
import { readSpans } from "./spans.js";
import { parseMessage } from "./wire/json.js";
import type { Message } from "./wire/message.js";
import { readProtobuf } from "./wire/protobuf.js";

const MAX_BYTES = 16 * 2 ** 20;

export const otlpLogs = signal("/v1/logs", readLogs, "rejectedLogRecords");
export const otlpTraces = signal("/v1/traces", readSpans, "rejectedSpans");

function signal(path: string, read: (request: Message) => Iterable<Part>, countName: string): Protocol {
  return {
    name: "otlp",
    isForBrowsers: true,
    paths: [path],
    maxBytes: MAX_BYTES,
    read(body, sent) {
      const request = open(body, sent);
      return "status" in request ? [request] : read(request);
    },
    answer: (outcome, sent) => exportResponse(countName, outcome, sent),
    refusal: statusResponse,
  };
}

function open(body: Buffer, sent: Sent): Message | Refusal {
  const type = mediaTypeOf(sent);
  if (type === PROTOBUF_TYPE) return readProtobuf(body);
  if (type === JSON_TYPE) return parseMessage(body);
  return { status: 415, detail: `the content type must be ${PROTOBUF_TYPE} or ${JSON_TYPE}` };
}

// The fields of opentelemetry-proto that are read.
import type { Field } from "./message.js";

/** The lists from a request down to its items. */
export type Nesting = Record<"resources" | "scopes" | "items", Field>;

export const LOGS: Nesting = {
  resources: [1, "resourceLogs"],
  scopes: [2, "scopeLogs"],
  items: [2, "logRecords"],
};

export const TRACES: Nesting = {
  resources: [1, "resourceSpans"],
  scopes: [2, "scopeSpans"],
  items: [2, "spans"],
};

export const RESOURCE = { itself: [1, "resource"], attributes: [1, "attributes"] } as const;
export const SCOPE = { itself: [1, "scope"], name: [1, "name"] } as const;

export const LOG_RECORD = {
  time: [1, "timeUnixNano"],
  severityNumber: [2, "severityNumber"],
  severityText: [3, "severityText"],
  body: [5, "body"],
  attributes: [6, "attributes"],
  flags: [8, "flags"],
  traceId: [9, "traceId"],
  spanId: [10, "spanId"],
  observedTime: [11, "observedTimeUnixNano"],
  eventName: [12, "eventName"],
} as const;

export const SPAN = {
  traceId: [1, "traceId"],
  spanId: [2, "spanId"],
  parentSpanId: [4, "parentSpanId"],
  name: [5, "name"],
  kind: [6, "kind"],
  endTime: [8, "endTimeUnixNano"],
  attributes: [9, "attributes"],
  events: [11, "events"],
  status: [15, "status"],
} as const;

export const STATUS = { message: [2, "message"], code: [3, "code"] } as const;
export const EVENT = { time: [1, "timeUnixNano"], name: [2, "name"], attributes: [3, "attributes"] } as const;
export const KEY_VALUE = { key: [1, "key"], value: [2, "value"] } as const;
export const KEY_VALUE_LIST = { values: [1, "values"] } as const;

export const ANY_VALUE = {
  text: [1, "stringValue"],
  boolean: [2, "boolValue"],
  integer: [3, "intValue"],
  map: [6, "kvlistValue"],
} as const;

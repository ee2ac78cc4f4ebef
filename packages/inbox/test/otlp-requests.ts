// Requests are written as OTLP's JSON. OpenTelemetry's own definitions make protobuf of them, and read the answers.
import { randomBytes } from "node:crypto";
import { createRequire } from "node:module";
import { startInbox } from "./start.js";

const definitions = createRequire(import.meta.url)(
  "@opentelemetry/otlp-transformer/build/src/generated/root.js",
);
const { logs, trace } = definitions.opentelemetry.proto.collector;
const MESSAGES = {
  logs: { request: logs.v1.ExportLogsServiceRequest, response: logs.v1.ExportLogsServiceResponse },
  traces: { request: trace.v1.ExportTraceServiceRequest, response: trace.v1.ExportTraceServiceResponse },
};

export const TYPES = { protobuf: "application/x-protobuf", json: "application/json" };
export const [INTERNAL, SERVER, CLIENT] = [1, 2, 3];

export const hex = (bytes) => randomBytes(bytes).toString("hex");
let ticks = 0n;
const now = () => `${BigInt(Date.now() - 1000) * 1_000_000n + ticks++}`;

export function anyValue(value) {
  if (typeof value === "object") return { kvlistValue: { values: attributes(value) } };
  return { [{ string: "stringValue", number: "intValue", boolean: "boolValue" }[typeof value]]: value };
}

export function attributes(values = {}) {
  return Object.entries(values).flatMap(([key, value]) =>
    value === undefined ? [] : { key, value: anyValue(value) },
  );
}

export function exception(type, message, stacktrace) {
  return { "exception.type": type, "exception.message": message, "exception.stacktrace": stacktrace };
}

export function log(body, values, fields) {
  return {
    timeUnixNano: now(),
    severityNumber: 17,
    body: anyValue(body),
    attributes: attributes(values),
    ...fields,
  };
}

/** A failed one. */
export function span({ exceptions = [], values, description, ...fields } = {}) {
  return {
    traceId: hex(16),
    spanId: hex(8),
    name: "load order",
    kind: INTERNAL,
    endTimeUnixNano: now(),
    attributes: attributes(values),
    events: exceptions.map((each) => ({ name: "exception", attributes: attributes(each) })),
    status: { code: 2, message: description },
    ...fields,
  };
}

export function requestOf(signal, items, values = { "service.name": "shop" }) {
  const resource = { attributes: attributes(values) };
  const scope = { name: "orders" };
  return signal === "logs"
    ? { resourceLogs: [{ resource, scopeLogs: [{ scope, logRecords: items }] }] }
    : { resourceSpans: [{ resource, scopeSpans: [{ scope, spans: items }] }] };
}

export function encode(encoding, signal, request) {
  if (encoding === "json") return Buffer.from(JSON.stringify(request));
  const inBase64 = (key, value) =>
    key.endsWith("Id") ? Buffer.from(value, "hex").toString("base64") : value;
  const { request: Request } = MESSAGES[signal];
  return Buffer.from(
    Request.encode(Request.fromObject(JSON.parse(JSON.stringify(request), inBase64))).finish(),
  );
}

/** A length-delimited protobuf field, for what the definitions would not write. */
export function field(number, ...contents) {
  const value = Buffer.concat(contents.map((each) => Buffer.from(each)));
  const length = [];
  for (let rest = value.length; rest > 0 || length.length === 0; rest >>>= 7)
    length.push(rest > 127 ? rest | 128 : rest);
  return Buffer.concat([Buffer.from([number * 8 + 2, ...length]), value]);
}

export async function startOtlp(encoding = "protobuf", options = {}) {
  const inbox = await startInbox(options);
  async function post(signal, body, headers = {}) {
    const response = await fetch(`${inbox.url}/v1/${signal}`, {
      method: "POST",
      body,
      headers: { "content-type": TYPES[encoding], ...headers },
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const type = response.headers.get("content-type");
    return { http: response.status, type, answer: decode(signal, type, response.ok, bytes) };
  }
  const sender = (signal) => (items, resource) =>
    post(signal, encode(encoding, signal, requestOf(signal, items, resource)));
  return {
    ...inbox,
    post,
    logs: sender("logs"),
    traces: sender("traces"),
    messages: async () => (await inbox.reports()).map(({ data }) => data.message).sort(),
  };
}

function decode(signal, type, isOk, bytes) {
  if (type === TYPES.json) return JSON.parse(bytes);
  // A span's status has its message in the same field as `google.rpc.Status`.
  const Answer = isOk ? MESSAGES[signal].response : definitions.opentelemetry.proto.trace.v1.Status;
  return Answer.toObject(Answer.decode(bytes), { longs: String });
}

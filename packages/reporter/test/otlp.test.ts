import { createRequire } from "node:module";
import { Failure, fingerprint } from "@failform/error-envelope";
import { startReceiver } from "@failform/test-support/receiver";
import { afterEach, expect, test, vi } from "vitest";
import { flushSpool } from "../src/index.js";
import { open, PATIENT, STORM, skipPauses, spool, storm } from "./open.js";

const require = createRequire(createRequire(import.meta.url).resolve("@opentelemetry/otlp-transformer"));
const definitions = require("@opentelemetry/otlp-transformer/build/src/generated/root.js");
const { ExportLogsServiceRequest: Request, ExportLogsServiceResponse: Response } =
  definitions.opentelemetry.proto.collector.logs.v1;

const PROTOBUF = { "content-type": "application/x-protobuf" };
const TRACE = { traceId: "4bf92f3577b34da6a3ce929d0e0e4736", spanId: "00f067aa0ba902b7" };
const traceparent = `00-${TRACE.traceId}-${TRACE.spanId}-01`;

function deployFailure() {
  return new Failure("DeployFailed", "release v7 did not start", {
    cause: new Failure("DiskFull", "no space left on /données 💾"),
  });
}

async function collector(answer) {
  const receiver = await startReceiver(answer);
  return Object.assign(receiver, { to: `otlp+${receiver.url}/v1/logs` });
}

const decode = (bytes) => Request.toObject(Request.decode(bytes), { longs: String, bytes: String });
const recordsIn = ({ bytes }) =>
  decode(bytes).resourceLogs.map(({ scopeLogs }) => scopeLogs[0].logRecords[0]);
const values = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue]));
const messagesIn = (request) =>
  recordsIn(request)
    .map((record) => values(record)["exception.message"])
    .join("");
const base64 = (hex) => Buffer.from(hex, "hex").toString("base64");

afterEach(() => vi.unstubAllEnvs());

test("OpenTelemetry's definitions read the protobuf, with the exception conventions", async () => {
  vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20otlp-key, x-scope=a=b");
  const { to, requests } = await collector();
  const { reporter } = open(to, { token: "not-for-otlp", environment: "prod", release: "2.0" });
  const { id } = await reporter.report(deployFailure(), { traceparent });
  await reporter.close(PATIENT);

  expect(requests).toMatchObject([
    { path: "/v1/logs", headers: { authorization: "Bearer otlp-key", "x-scope": "a=b", ...PROTOBUF } },
  ]);
  const [{ resource, scopeLogs }] = decode(requests[0].bytes).resourceLogs;
  const [record] = scopeLogs[0].logRecords;
  expect(scopeLogs[0].scope).toEqual({ name: "@failform/reporter" });
  expect(values(resource)).toMatchObject({
    "service.name": "billing",
    "service.version": "2.0",
    "deployment.environment.name": "prod",
  });
  expect(record).toMatchObject({
    severityNumber: 17,
    severityText: "ERROR",
    timeUnixNano: expect.stringMatching(/^\d{19}$/),
    observedTimeUnixNano: record.timeUnixNano,
    body: { stringValue: expect.stringContaining("/données 💾") },
    traceId: base64(TRACE.traceId),
    spanId: base64(TRACE.spanId),
    flags: 1,
  });
  expect(values(record)).toMatchObject({
    "exception.type": "DeployFailed",
    "exception.message": "release v7 did not start",
    "exception.stacktrace": expect.stringMatching(/at deployFailure.*DiskFull/s),
    "log.record.uid": id,
    "failform.fingerprint": fingerprint(deployFailure()),
  });
});

test.each([
  ["http/json", "", "application/json"],
  ["http/protobuf", "http/json", "application/json"],
  ["http/json", "http/protobuf", "application/x-protobuf"],
  ["grpc", "", "application/x-protobuf"],
])("the protocol %j, with %j for logs, is sent as %s", async (general, logs, type) => {
  vi.stubEnv("OTEL_EXPORTER_OTLP_PROTOCOL", general);
  vi.stubEnv("OTEL_EXPORTER_OTLP_LOGS_PROTOCOL", logs);
  const { to, requests } = await collector();
  await flushSpool({ spoolDir: await spool(to, ["a"]), ...PATIENT });
  expect(requests).toMatchObject([{ headers: { "content-type": type } }]);
});

test("every field of the JSON is in the definitions, and its ids are hex", async () => {
  vi.stubEnv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json");
  const { to, requests } = await collector();
  const { reporter } = open(to);
  await reporter.report(deployFailure(), { traceparent });
  await reporter.close(PATIENT);
  const json = JSON.parse(requests[0].body);
  // A field that the definitions lack, or one of the wrong type, would not survive this.
  expect(decode(Request.encode(Request.fromObject(json)).finish())).toEqual(json);
  expect(json.resourceLogs[0].scopeLogs[0].logRecords).toMatchObject([TRACE]);
});

test.each([429, 502, 503, 504])("a %i is retried", async (status) => {
  skipPauses();
  const { to, requests } = await collector(() => (requests.length === 1 ? { status } : {}));
  const spoolDir = await spool(to, [..."ab"]);
  expect(await flushSpool({ spoolDir, ...PATIENT })).toMatchObject([{ delivered: 2, pending: 0 }]);
  expect(requests.map(messagesIn)).toEqual(["ab", "ab"]);
});

test.each([308, 400, 401, 403, 404, 408, 413, 415, 500, 501, 507])(
  "a %i is not retried, by this run or the next, and a flush still has the reports",
  async (status) => {
    const receiver = await collector(() => ({ status }));
    const spoolDir = await spool(receiver.to, [..."ab"]);
    const close = () => open(receiver.to, { spoolDir }).reporter.close(PATIENT);
    expect(await close()).toEqual({ delivered: 0, pending: 2, dropped: 0 });
    await close();
    expect(receiver.requests.map(messagesIn)).toEqual(["ab"]);

    receiver.answer = () => ({});
    expect(await flushSpool({ spoolDir, ...PATIENT })).toMatchObject([{ delivered: 2, pending: 0 }]);
  },
);

test("a flush parts the one bad record from the batch that was refused with it, and reads the Status", async () => {
  // google.rpc.Status has the code, here 3, as field 1 and the message as field 2.
  const { Writer } = require("protobufjs/minimal");
  const body = Writer.create().uint32(8).int32(3).uint32(18).string("x is too old").finish();
  const { to } = await collector((request) =>
    messagesIn(request).includes("x") ? { status: 400, headers: PROTOBUF, body } : {},
  );
  const spoolDir = await spool(to, [..."axb"]);
  await open(to, { spoolDir }).reporter.close(PATIENT);
  expect(await flushSpool({ spoolDir, onWarning() {}, ...PATIENT })).toMatchObject([
    {
      delivered: 2,
      refused: 1,
      error: { message: "the destination answered 400 Bad Request: x is too old" },
    },
  ]);
});

const encodings = {
  protobuf: (message) => ({
    headers: PROTOBUF,
    body: Response.encode(Response.fromObject(message)).finish(),
  }),
  JSON: (message) => ({ body: message }),
};

test.each(
  Object.keys(encodings).flatMap((encoding) => [
    [
      encoding,
      { rejectedLogRecords: "2", errorMessage: "too old" },
      2,
      [/^dropped 2 reports .*too old$/, /in all/],
    ],
    [encoding, { rejectedLogRecords: 1 }, 1, [/^dropped 1 report .*no reason given$/]],
    [encoding, { rejectedLogRecords: "0", errorMessage: "use gzip" }, 0, [/with a warning: use gzip$/]],
    [encoding, {}, 0, []],
  ]),
)(
  "a partial success in %s, %j, is counted, said and never sent again",
  async (encoding, partialSuccess, dropped, said) => {
    const { to, requests } = await collector(() => encodings[encoding]({ partialSuccess }));
    const { reporter, warnings, spoolDir } = open(to, { spoolDir: await spool(to, [..."abc"]) });
    expect(await reporter.close(PATIENT)).toEqual({ delivered: 3 - dropped, pending: 0, dropped });
    expect(warnings).toEqual(said.map((pattern) => expect.stringMatching(pattern)));
    expect(await flushSpool({ spoolDir })).toEqual([]);
    expect(requests).toHaveLength(1);
  },
);

test.each([[[]], [[0x0a, 0x7f, 0x08]], [[0xff]]])("a 200 with the bytes %j is a success", async (bytes) => {
  const { to } = await collector(() => ({ headers: PROTOBUF, body: Buffer.from(bytes) }));
  expect(await flushSpool({ spoolDir: await spool(to, ["a"]), ...PATIENT })).toMatchObject([
    { delivered: 1 },
  ]);
});

test("what was to go with headers does not go without them", async () => {
  vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", "x-scope-orgid=billing");
  const { to, requests } = await collector();
  const spoolDir = await spool(to, ["a"]);
  expect(await flushSpool({ spoolDir, ...PATIENT })).toMatchObject([{ pending: 1, error: null }]);
  await flushSpool({ spoolDir, to: [to], ...PATIENT });
  expect(requests).toMatchObject([{ headers: { "x-scope-orgid": "billing" } }]);
});

test("malformed headers are refused without being repeated", () => {
  vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", "a=1,Bearer hunter22");
  expect(() => open("otlp+http://127.0.0.1/v1/logs")).toThrow(
    /^entry 2 of OTEL_EXPORTER_OTLP_HEADERS is not NAME=VALUE$/,
  );
});

test("the records' counts add up to a storm's", async () => {
  const { to, requests } = await collector();
  const { reporter } = open(to);
  await storm(reporter);
  await reporter.close(PATIENT);
  const records = requests.flatMap(recordsIn);
  const countOf = ({ attributes }) =>
    Number(attributes.find(({ key }) => key === "failform.count").value.intValue);
  expect(records.reduce((sum, record) => sum + countOf(record), 0)).toBe(STORM);
  expect(values(records.find((record) => countOf(record) > 1))).toMatchObject({
    "failform.last_time": expect.stringMatching(/Z$/),
    "failform.subjects": expect.stringMatching(/^\["order/),
  });
});

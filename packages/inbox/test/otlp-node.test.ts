import { once } from "node:events";
import { connect } from "node:net";
import { recognise } from "@failform/diagnose";
import { fingerprint } from "@failform/error-envelope";
import { freePort } from "@failform/test-support/free-port";
import { DiagLogLevel, diag, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPLogExporter as JsonLogs } from "@opentelemetry/exporter-logs-otlp-http";
import { OTLPLogExporter as ProtobufLogs } from "@opentelemetry/exporter-logs-otlp-proto";
import { OTLPTraceExporter as JsonTraces } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufTraces } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector } from "@opentelemetry/resources";
import { BatchLogRecordProcessor, LoggerProvider } from "@opentelemetry/sdk-logs";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startInbox } from "./start.js";

const tokens = { send: ["send-0123456789abcdef"], read: ["read-0123456789abcdef"] };

describe.each([
  ["protobuf", "gzip", ProtobufTraces, ProtobufLogs],
  ["protobuf", "none", ProtobufTraces, ProtobufLogs],
  ["JSON", "gzip", JsonTraces, JsonLogs],
])("Node's SDK, in %s with compression %s", (_, compression, Traces, Logs) => {
  async function start(idGenerator) {
    const { url, call } = await startInbox({ tokens });
    vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", url);
    vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", `Authorization=Bearer%20${tokens.send[0]}`);
    vi.stubEnv("OTEL_EXPORTER_OTLP_COMPRESSION", compression);
    vi.stubEnv("OTEL_SERVICE_NAME", "shop");
    const complaints = [];
    const complain = (...words) => complaints.push(words.join(" "));
    diag.setLogger({ error: complain, warn: complain }, DiagLogLevel.WARN);
    const resource = detectResources({ detectors: [envDetector] });
    const traces = new NodeTracerProvider({
      resource,
      idGenerator,
      spanProcessors: [new BatchSpanProcessor(new Traces())],
    });
    const logs = new LoggerProvider({
      resource,
      processors: [new BatchLogRecordProcessor({ exporter: new Logs() })],
    });
    onTestFinished(async () => {
      await Promise.all([traces.shutdown(), logs.shutdown()]);
      diag.disable();
      vi.unstubAllEnvs();
    });
    const reports = async () =>
      (await call("/v1/reports", { headers: { authorization: `Bearer ${tokens.read[0]}` } })).results;
    return { traces, logs, reports, complaints };
  }

  test.each(["traces", "logs"])(
    "an error on two spans and in the log counts once, with the %s first",
    async (first) => {
      const sdk = await start();
      const [error] = await once(connect(await freePort(), "127.0.0.1"), "error");
      const [tracer, logger] = [sdk.traces.getTracer("shop"), sdk.logs.getLogger("shop")];
      const request = tracer.startSpan("GET /orders", { kind: SpanKind.SERVER });
      const context = trace.setSpan(ROOT_CONTEXT, request);
      const steps = ["connect", "load order"].map((name) => tracer.startSpan(name, {}, context));
      for (const step of steps) step.recordException(error);
      logger.emit({ context, severityNumber: 9, body: "loading" });
      logger.emit({ context, severityNumber: 17, body: "cannot load the order", exception: error });
      for (const span of [...steps, request]) span.setStatus({ code: SpanStatusCode.ERROR }).end();
      tracer.startSpan("GET /healthz").end();
      for (const signal of new Set([first, "traces", "logs"])) await sdk[signal].forceFlush();

      const reports = await sdk.reports();
      expect(reports).toMatchObject([
        {
          source: "shop",
          subject: first === "logs" ? "shop" : "connect",
          traceparent: expect.stringContaining(request.spanContext().traceId),
          data: {
            name: "Error",
            code: "ECONNREFUSED",
            message: error.message,
            stack: expect.stringMatching(/^ +at TCP/),
          },
        },
      ]);
      expect(fingerprint(reports[0].data)).toBe(fingerprint(recognise(error)));
      expect(sdk.complaints).toEqual([]);
    },
  );

  test("the exporter understands a partial success", async () => {
    const { traces, complaints } = await start({
      generateTraceId: () => "abcd",
      generateSpanId: () => "12".repeat(8),
    });
    traces.getTracer("shop").startSpan("odd").setStatus({ code: SpanStatusCode.ERROR }).end();
    await traces.forceFlush();
    expect(complaints).toEqual([
      expect.stringMatching(/Partial Success.*rejectedSpans":"?1.*traceId must be/),
    ]);
  });
});

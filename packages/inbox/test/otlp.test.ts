import { gzipSync } from "node:zlib";
import { createReporter } from "@failform/reporter";
import { scratch } from "@failform/test-support/executables";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import {
  CLIENT,
  encode,
  exception,
  field,
  hex,
  log,
  requestOf,
  SERVER,
  span,
  startOtlp,
  TYPES,
} from "./otlp-requests.js";

describe.each(["protobuf", "json"])("in %s", (encoding) => {
  const start = (options) => startOtlp(encoding, options);

  test("an error that is logged becomes a report, with its origin and nothing that is not listed", async () => {
    const { logs, reports } = await start();
    const [traceId, spanId] = [hex(16), hex(8)];
    const values = {
      "http.request.method": "GET",
      "http.route": "/orders/:id",
      "code.function.name": "load",
      "code.file.path": "/app/orders.py",
      "code.line.number": 12,
      "user.email": "private@example.com",
      "url.query": "private=1",
    };
    const fields = { traceId, spanId, flags: 1, timeUnixNano: "1700000000123456789" };
    const resource = {
      "service.name": "shop",
      "service.version": "2.1",
      "deployment.environment": "staging",
      "service.instance.id": "i-1",
      "host.name": "web-1",
      "process.command_line": "shop --private",
    };
    expect(await logs([log("the cart is gone", values, fields)], resource)).toEqual({
      http: 200,
      type: TYPES[encoding],
      answer: {},
    });
    const [report] = await reports();
    expect(report).toMatchObject({
      source: "shop",
      release: "2.1",
      environment: "staging",
      instance: "web-1",
      subject: "GET /orders/:id",
      time: "2023-11-14T22:13:20.123Z",
      traceparent: `00-${traceId}-${spanId}-01`,
      data: {
        name: "LoggedError",
        message: "the cart is gone",
        stack: "    at load (/app/orders.py:12)",
        details: { route: "GET /orders/:id" },
      },
    });
    expect(JSON.stringify(report)).not.toContain("private");
  });

  test("what is no failure is accepted, counted and not stored", async () => {
    const { logs, traces, messages, url } = await start();
    const at = (severityNumber, severityText) =>
      log(`${severityNumber} ${severityText}`, {}, { severityNumber, severityText });
    const records = [at(16, "ERROR"), at(17, "x"), at(24, "x"), at(0, "critical"), at(0, "warn"), at(0, "")];
    const handled = [0, 1].map((code) =>
      span({ exceptions: [exception("Error", "handled")], status: { code } }),
    );
    expect((await logs(records)).answer).toEqual({});
    expect((await traces(handled)).answer).toEqual({});
    expect(await messages()).toEqual(["0 critical", "17 x", "24 x"]);
    const metrics = await (await fetch(`${url}/metrics`)).text();
    expect(metrics).toContain('skipped_total{protocol="otlp",kind="log"} 3');
    expect(metrics).toContain('skipped_total{protocol="otlp",kind="span"} 2');
  });

  test.each([
    ["EOF", { "server.address": "db", "server.port": 5432 }, "db:5432"],
    ["connection refused", { "net.peer.name": "db", "net.peer.port": "5432" }, "db:5432"],
    [
      undefined,
      { "url.full": "https://pay.internal/x?private=1", "http.response.status_code": 503 },
      "pay.internal:443",
    ],
  ])(
    "the server of a client's span is the culprit of %s, and a server's own is not",
    async (message, values, culprit) => {
      const { traces, causes, reports } = await start();
      const exceptions = message ? [exception("*errors.errorString", message)] : [];
      await traces([span({ kind: CLIENT, values, exceptions })], { "service.name": "caller" });
      await traces([span({ kind: SERVER, values, exceptions })], { "service.name": "callee" });
      expect(await causes()).toHaveLength(2);
      expect((await reports("source=caller"))[0].data.cause).toMatchObject({ culprit });
      expect(JSON.stringify(await reports("source=callee"))).not.toContain(culprit.split(":")[0].concat(":"));
      expect(JSON.stringify(await reports())).not.toContain("private");
    },
  );

  test("a span with no trace is rejected alone, as a partial success", async () => {
    const { traces, messages } = await start();
    const spans = [span({ description: "first" }), span({ traceId: "00" }), span({ description: "last" })];
    expect(await traces(spans)).toMatchObject({
      http: 200,
      answer: { partialSuccess: { rejectedSpans: "1", errorMessage: expect.stringContaining("traceId") } },
    });
    expect(await messages()).toEqual(["first", "last"]);
  });

  test("gzip is unpacked, and what unpacks to gigabytes is refused", async () => {
    const { post, messages } = await start();
    const gzip = { "content-encoding": "gzip" };
    const bomb = Buffer.concat(Array(256).fill(gzipSync(Buffer.alloc(2 ** 24))));
    expect(await post("logs", bomb, gzip)).toEqual({
      http: 413,
      type: TYPES[encoding],
      answer: { message: expect.stringContaining("over the limit") },
    });
    await post("logs", gzipSync(encode(encoding, "logs", requestOf("logs", [log("packed")]))), gzip);
    expect(await messages()).toEqual(["packed"]);
  });

  test("a refusal is a status in the request's encoding, and an empty request succeeds", async () => {
    const { post } = await start({
      tokens: { send: ["send-0123456789abcdef"], read: ["read-0123456789abcdef"] },
    });
    const token = { authorization: "Bearer send-0123456789abcdef" };
    const refused = (http) => ({ http, type: TYPES[encoding], answer: { message: expect.any(String) } });
    const empty = encode(encoding, "traces", {});
    expect(await post("traces", empty)).toEqual(refused(401));
    expect(await post("traces", "{ broken", token)).toEqual(refused(400));
    expect(await post("traces", empty, token)).toEqual({ http: 200, type: TYPES[encoding], answer: {} });
    expect(await post("traces", empty, { ...token, "content-type": "text/plain" })).toMatchObject({
      http: 415,
    });
  });

  test("the reporter's own output is the same report, and counts once beside the one that it sends directly", async () => {
    vi.stubEnv("OTEL_EXPORTER_OTLP_PROTOCOL", `http/${encoding}`);
    onTestFinished(() => vi.unstubAllEnvs());
    const [direct, through, both] = [await start(), await start(), await start()];
    const to = [
      `${direct.url}/v1/reports`,
      `otlp+${through.url}/v1/logs`,
      `${both.url}/v1/reports`,
      `otlp+${both.url}/v1/logs`,
    ];
    const reporter = createReporter({
      source: "billing",
      environment: "prod",
      release: "7",
      to,
      spoolDir: scratch(),
    });
    const traceparent = `00-${hex(16)}-${hex(8)}-01`;
    const cause = new AggregateError(
      [new Error("connect ECONNREFUSED 10.0.0.1:5432"), new Error("💾")],
      "both",
    );
    await reporter.report(new Error("no invoice", { cause }), {
      subject: "job/7",
      phase: "bill",
      traceparent,
      crashed: true,
    });
    await reporter.report("plain words");
    await reporter.close({ timeoutMs: 45_000 });

    const stored = async ({ reports }) => (await reports()).map(({ received: _, ...report }) => report);
    expect(await stored(direct)).toHaveLength(2);
    expect(await stored(through)).toEqual(await stored(direct));
    expect(await stored(both)).toEqual(await stored(direct));
  });

  test("a folded report keeps its count, and a damaged envelope falls back on the exception", async () => {
    const { logs, reports } = await start();
    const folded = {
      "log.record.uid": "own-1",
      "failform.envelope": '{"name":"Late","message":"too late"}',
      "failform.count": 40,
      "failform.last_time": "2023-11-14T22:14:00.000Z",
      "failform.subjects": '["a","b"]',
    };
    const resource = {
      "service.name": "ci",
      "vcs.ref.head.revision": "abc",
      "cicd.pipeline.run.url.full": "https://ci/1",
    };
    await logs([log("x", folded, { timeUnixNano: "1700000000000000000" })], resource);
    await logs([log("x", { ...exception("Cut", "cut off"), "failform.envelope": '{"name":"Cu' })]);
    expect(await reports("source=ci")).toMatchObject([
      {
        id: "own-1",
        count: 40,
        lasttime: "2023-11-14T22:14:00.000Z",
        subjects: '["a","b"]',
        commit: "abc",
        runurl: "https://ci/1",
      },
    ]);
    expect(await reports("source=shop")).toMatchObject([{ data: { name: "Cut", message: "cut off" } }]);
  });

  test("records beyond the limit of one request are rejected", async () => {
    const { logs } = await start();
    const { answer } = await logs(Array(10_002).fill({ severityNumber: 17 }));
    expect(answer.partialSuccess).toEqual({
      rejectedLogRecords: "2",
      errorMessage: "a request makes at most 10000 reports",
    });
  });
});

describe("JSON", () => {
  test("may have names for enums, numbers for times, ids in upper case, nulls and unknown fields", async () => {
    const { logs, traces, reports } = await startOtlp("json");
    const traceId = hex(16).toUpperCase();
    const fields = {
      severityNumber: "SEVERITY_NUMBER_FATAL2",
      timeUnixNano: 1.7e18,
      traceId,
      attributes: null,
      new: [1],
    };
    await logs([log("gone", {}, fields), log("fine", {}, { severityNumber: "SEVERITY_NUMBER_WARN" })]);
    await traces([
      span({
        kind: "SPAN_KIND_CLIENT",
        values: { "server.address": "db" },
        status: { code: "STATUS_CODE_ERROR" },
      }),
    ]);
    expect(await reports()).toMatchObject([
      { data: { name: "SpanFailed", message: "load order failed", details: { server: "db" } } },
      { time: "2023-11-14T22:13:20.000Z", traceparent: expect.stringContaining(traceId.toLowerCase()) },
    ]);
  });

  test("a malformed record, scope or resource costs no other", async () => {
    const { post, messages } = await startOtlp("json");
    const resourceLogs = [
      {
        scopeLogs: [
          { logRecords: [log("a"), 7, log("x", {}, { attributes: {} }), log("b")] },
          { logRecords: "x" },
        ],
      },
      { resource: { attributes: 1 }, scopeLogs: [{ logRecords: [log("x")] }] },
      null,
      { scopeLogs: [{ logRecords: [log("c")] }] },
    ];
    expect((await post("logs", JSON.stringify({ resourceLogs }))).answer.partialSuccess).toEqual({
      rejectedLogRecords: "5",
      errorMessage: expect.stringContaining("attributes must be a list"),
    });
    expect(await messages()).toEqual(["a", "b", "c"]);
  });

  test("has lower limits", async () => {
    const { post } = await startOtlp("json");
    expect(await post("logs", "{}".padEnd(2 ** 23))).toMatchObject({ http: 200 });
    expect(await post("logs", "{}".padEnd(2 ** 23 + 1))).toMatchObject({ http: 413 });
    expect(await post("logs", "[".repeat(2 ** 20))).toMatchObject({ http: 413 });
  });
});

describe("protobuf", () => {
  const ERROR = [0x10, 17];
  const record = (text, ...more) => field(2, field(5, field(1, text)), ...more, ERROR);
  const service = field(1, field(1, field(1, "service.name"), field(2, field(1, "late"))));

  test("may have its fields in any order, and unknown ones", async () => {
    const { post, reports } = await startOtlp();
    await post(
      "logs",
      field(1, field(2, record("gone", field(15, "new"), [0x70, 0xff, 1])), field(9, "new"), service),
    );
    expect(await reports()).toMatchObject([{ source: "late", data: { message: "gone" } }]);
  });

  test("a malformed or overgrown record costs no other, nor does the broken end of a scope", async () => {
    const { post, messages } = await startOtlp();
    const overgrown = record("x", Buffer.alloc(2 ** 20, field(6)));
    const scope = field(2, record("a"), field(2, [0x2a, 100]), overgrown, record("b"), [0x12, 100]);
    const { answer } = await post("logs", field(1, scope, field(2, record("c"))));
    expect(answer.partialSuccess).toEqual({
      rejectedLogRecords: "3",
      errorMessage: "a field is cut short; it has too many fields",
    });
    expect(await messages()).toEqual(["a", "b", "c"]);
  });

  test("a value is not followed down, however deep it nests", async () => {
    const { post, messages } = await startOtlp();
    let pair = field(1, "error");
    for (let depth = 0; depth < 5000; depth++)
      pair = Buffer.concat([field(1, "error"), field(2, field(6, field(1, pair)))]);
    await post("logs", field(1, field(2, record("deep", field(6, pair)))));
    expect(await messages()).toEqual(["deep"]);
  });
});

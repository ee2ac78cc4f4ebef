import fc from "fast-check";
import { expect, test } from "vitest";
import { readItem } from "../src/ingest/incoming.js";
import { otlpLogs, otlpTraces } from "../src/protocols/otlp/otlp.js";
import { CLIENT, encode, exception, field, log, requestOf, span, TYPES } from "./otlp-requests.js";

const RUNS = { seed: 1, numRuns: 500 };
const PROTOCOLS = { logs: otlpLogs, traces: otlpTraces };
const FIXED = { traceId: "ab".repeat(16), spanId: "cd".repeat(8) };
const TIME = "1700000000000000000";
const thrown = exception("TypeError", "no name", "TypeError: no name\n    at f (/a.js:1:1)");
const SAMPLES = {
  logs: log(
    "it failed",
    { ...thrown, err: { message: "x" }, "code.lineno": 3 },
    { ...FIXED, timeUnixNano: TIME },
  ),
  traces: span({
    ...FIXED,
    endTimeUnixNano: TIME,
    kind: CLIENT,
    values: { "server.port": 1, "url.full": "http://a" },
    exceptions: [thrown],
  }),
};
const signals = fc.constantFrom("logs", "traces");

/** What a body comes to. Whatever is made of it must be a report that the inbox takes. */
function partsOf(encoding, signal, body) {
  const parts = [...PROTOCOLS[signal].read(body, { headers: { "content-type": TYPES[encoding] } })];
  for (const { item } of parts) if (item) expect(readItem(item, {})).toHaveProperty("report");
  return parts.filter((part) => !part.pause);
}

const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.uint8Array({ maxLength: 3 })), {
  minLength: 1,
  maxLength: 4,
});

function damage(bytes, changes) {
  return changes.reduce((old, [place, cut, added]) => {
    const at = place % (old.length + 1);
    return Buffer.concat([old.subarray(0, at), added, old.subarray(at + cut)]);
  }, bytes);
}

function replace(value, path, other) {
  const keys = typeof value === "object" ? Object.keys(value) : [];
  if (path.length === 0 || keys.length === 0) return other;
  const key = keys[path[0] % keys.length];
  return Object.assign(structuredClone(value), { [key]: replace(value[key], path.slice(1), other) });
}

test("a damaged body gives reports, rejections or 400", () => {
  const property = fc.property(
    fc.constantFrom("protobuf", "json"),
    signals,
    edits,
    (encoding, signal, changes) => {
      const body = damage(encode(encoding, signal, requestOf(signal, [SAMPLES[signal]])), changes);
      for (const { status = 400 } of partsOf(encoding, signal, body)) expect(status).toBe(400);
    },
  );
  fc.assert(property, { ...RUNS, numRuns: 2000 });
});

test("a damaged item in protobuf leaves its neighbours as they were", () => {
  const property = fc.property(signals, edits, (signal, changes) => {
    const other = { ...SAMPLES[signal], traceId: "12".repeat(16) };
    const good = encode("protobuf", signal, requestOf(signal, [other]));
    const whole = encode("protobuf", signal, requestOf(signal, [SAMPLES[signal]]));
    const item = whole.subarray(whole.indexOf("orders") + "orders".length + 3);
    const body = Buffer.concat([field(1, field(2, field(2, damage(item, changes)))), good]);
    expect(partsOf("protobuf", signal, body)).toEqual(
      expect.arrayContaining(partsOf("protobuf", signal, good)),
    );
  });
  fc.assert(property, RUNS);
});

test("any value anywhere in an item in JSON leaves its neighbours as they were", () => {
  const property = fc.property(
    signals,
    fc.array(fc.nat(), { maxLength: 6 }),
    fc.jsonValue(),
    (signal, path, value) => {
      const other = { ...SAMPLES[signal], traceId: "12".repeat(16) };
      const read = (...items) => partsOf("json", signal, encode("json", signal, requestOf(signal, items)));
      expect(read(replace(SAMPLES[signal], path, value), other)).toEqual(expect.arrayContaining(read(other)));
    },
  );
  fc.assert(property, RUNS);
});

test("whatever its stacktrace, an exception keeps its type and message, and is the same in both encodings", () => {
  const line = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom(
      "Traceback (most recent call last):",
      '  File "a.py", line 1, in f',
      "shop.Missing: gone",
      "Caused by: a.B: connection refused",
      "\tat a.B.c(B.java:1)",
      " ---> A.B: c",
      "   --- End of inner exception stack trace ---",
      "goroutine 1 [running]:",
      "\t/a.go:1 +0x1",
      "panic: x",
    ),
  );
  const property = fc.property(fc.array(line), (lines) => {
    const request = requestOf("traces", [
      span({ exceptions: [exception("shop.Missing", "no such order", lines.join("\n"))] }),
    ]);
    const [binary, json] = ["protobuf", "json"].map((encoding) =>
      partsOf(encoding, "traces", encode(encoding, "traces", request)),
    );
    expect(binary).toEqual(json);
    expect(binary).toMatchObject([{ item: { data: { name: "shop.Missing", message: "no such order" } } }]);
  });
  fc.assert(property, RUNS);
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Failure, fingerprint } from "@failform/error-envelope";
import { reportSchema } from "@failform/error-envelope/schema";
import { root, scratch } from "@failform/test-support/executables";
import { eventually, startReceiver, TAKES_BATCHES } from "@failform/test-support/receiver";
import { getEnvelopeEndpointWithUrlEncodedAuth, makeDsn, parseEnvelope } from "@sentry/core";
import { HTTP } from "cloudevents";
import { execa } from "execa";
import { afterEach, describe, expect, test, vi } from "vitest";
import { createReporter, flushSpool } from "../src/index.js";
import { open, PATIENT, spool, storm } from "./open.js";

const TRACE = { traceId: "4bf92f3577b34da6a3ce929d0e0e4736", spanId: "00f067aa0ba902b7" };
const traceparent = `00-${TRACE.traceId}-${TRACE.spanId}-01`;

function deployFailure() {
  return new Failure("DeployFailed", "release v7 did not start", {
    phase: "deploy",
    cause: new Failure("DiskFull", "no space left on /données", { fault: "infrastructure" }),
    possibleCause: new Error("a backup ran"),
    suppressed: [new Error("rollback failed")],
  });
}

afterEach(() => vi.unstubAllEnvs());

describe("a file", () => {
  test("gets one valid report a line, in order, after a line that a crash cut short", async () => {
    const path = join(scratch({ "a #1 100%.jsonl": '{"cut' }), "a #1 100%.jsonl");
    const { reporter } = open(`file:${path}`, { environment: "staging" });
    const first = await reporter.report(deployFailure(), { subject: "web\nv7", traceparent });
    await reporter.report("second", { phase: "test", traceparent: "nonsense" });
    expect(await reporter.close(PATIENT)).toEqual({ delivered: 2, pending: 0, dropped: 0 });

    const [torn, ...lines] = readFileSync(path, "utf8").trimEnd().split("\n");
    const reports = lines.map((line) => reportSchema.parse(JSON.parse(line)));
    expect(torn).toBe('{"cut');
    expect(reports).toMatchObject([
      {
        id: first.id,
        source: "billing",
        subject: "web v7",
        environment: "staging",
        traceparent,
        data: { cause: { name: "DiskFull" } },
      },
      { data: { message: "second", phase: "test" } },
    ]);
    expect(reports[1]).not.toHaveProperty("traceparent");
  });

  test("that cannot be written keeps the report, and says why", async () => {
    const { reporter, warnings } = open(`file://${scratch()}`);
    await reporter.report("lost?");
    expect(await reporter.close(PATIENT)).toMatchObject({ pending: 1 });
    expect(warnings).toEqual([expect.stringMatching(/1 report undelivered.*EISDIR.*failform flush/)]);
  });
});

describe("CloudEvents", () => {
  test("the SDK reads and validates a single report and a batch", async () => {
    const receiver = await startReceiver(() => TAKES_BATCHES);
    const { reporter } = open(`${receiver.url}/events?team=a`, { token: "send-token\n" });
    await reporter.report(deployFailure(), { subject: "web" });
    await eventually(() => expect(receiver.taken()).toHaveLength(1));
    await Promise.all(Array.from({ length: 20 }, (_, n) => reporter.report(`failure ${n}`)));
    await reporter.close(PATIENT);

    const parsed = receiver.requests.map(({ headers, body }) => HTTP.toEvent({ headers, body }));
    expect(parsed[0]).toMatchObject({
      type: "failform.failure.v1",
      subject: "web",
      data: { name: "DeployFailed" },
    });
    expect(parsed.some(Array.isArray)).toBe(true);
    expect(parsed.flat().map((event) => event.validate())).toEqual(Array(21).fill(true));
    expect(receiver.requests[0]).toMatchObject({
      path: "/events?team=a",
      headers: { authorization: "Bearer send-token" },
    });
  });

  test.each([
    {},
    { status: 202 },
    { body: { accepted: 1 } },
    { headers: { "accept-post": "application/json" } },
  ])("a receiver that answers %j is never sent a batch", async (answer) => {
    const receiver = await startReceiver(() => answer);
    const spoolDir = await spool(receiver.url, [..."abcde"]);
    expect(await flushSpool({ spoolDir, ...PATIENT })).toMatchObject([{ delivered: 5, pending: 0 }]);
    expect(receiver.requests.map((request) => HTTP.toEvent(request).data.message)).toEqual([..."abcde"]);
  });

  test.each([200, 415])(
    "a receiver that takes over and answers %i to a batch gets it one by one",
    async (status) => {
      const receiver = await startReceiver(({ body }) => {
        if (receiver.requests.length === 1) return TAKES_BATCHES;
        return body.startsWith("[") ? { status } : {};
      });
      const spoolDir = await spool(receiver.url, [..."abc"]);
      expect(await flushSpool({ spoolDir, ...PATIENT })).toMatchObject([{ delivered: 3, pending: 0 }]);
      const sent = receiver.requests.map((request) => HTTP.toEvent(request).data?.message ?? "batch");
      expect(sent).toEqual(["a", "batch", "b", "c"]);
    },
  );

  test("credentials in the URL become Basic authorization", async () => {
    const receiver = await startReceiver();
    const { reporter } = open(receiver.url.replace("//", "//ci:p%40ssword@"), { token: "send-token" });
    await reporter.report("failed");
    await reporter.close(PATIENT);
    expect(receiver.requests[0].headers.authorization).toBe(`Basic ${btoa("ci:p@ssword")}`);
  });
});

describe("Sentry", () => {
  test("the SDK reads the envelope, with chained exceptions and our fingerprint", async () => {
    const receiver = await startReceiver();
    const dsn = `${receiver.url.replace("//", "//abcdef123456@")}/sentry/42`;
    const { reporter } = open(`sentry+${dsn}`, { token: "not-for-sentry" });
    const error = new AggregateError([deployFailure(), new RangeError("also")], "2 deploys failed");
    const { id } = await reporter.report(error, { subject: "web", traceparent });
    await reporter.close(PATIENT);

    const [{ path, headers, body }] = receiver.requests;
    expect(path).toBe(new URL(getEnvelopeEndpointWithUrlEncodedAuth(makeDsn(dsn))).pathname);
    expect(headers["x-sentry-auth"]).toMatch(/^Sentry sentry_version=7, .*sentry_key=abcdef123456$/);
    expect(headers.authorization).toBeUndefined();
    const [header, [[item, bytes], ...others]] = parseEnvelope(body);
    const event = JSON.parse(new TextDecoder().decode(bytes));
    expect([header.event_id, item.type, others]).toEqual([id.replaceAll("-", ""), "event", []]);
    expect(event.exception.values.map(({ mechanism }) => mechanism.handled)).toEqual(Array(4).fill(true));
    expect(event).toMatchObject({
      level: "error",
      fingerprint: [fingerprint(error)],
      tags: { source: "billing", subject: "web" },
      contexts: { trace: { trace_id: TRACE.traceId } },
    });
    // Neither the guess nor the failed rollback is among them.
    expect(event.exception.values).toMatchObject([
      { type: "RangeError", mechanism: { exception_id: 3, parent_id: 0, source: "errors[1]" } },
      {
        type: "DiskFull",
        value: "no space left on /données",
        mechanism: { exception_id: 2, parent_id: 1, source: "cause", type: "chained" },
      },
      { type: "DeployFailed", mechanism: { exception_id: 1, parent_id: 0 } },
      { type: "AggregateError", mechanism: { exception_id: 0, is_exception_group: true } },
    ]);
    expect(event.exception.values[1].stacktrace.frames.at(-1)).toMatchObject({
      function: "deployFailure",
      in_app: true,
    });
  });

  async function sentry() {
    const receiver = await startReceiver();
    const event = () =>
      JSON.parse(new TextDecoder().decode(parseEnvelope(receiver.requests[0].body)[1][0][1]));
    return { to: `sentry+${receiver.url.replace("//", "//abcdef123456@")}/1`, event };
  }

  test.each([
    ['throw Object.assign(new Error("boom"), { phase: "charge" })', {}, "billing@3.1.4"],
    ['Promise.reject(new Error("boom"))', { SENTRY_RELEASE: "4f2a9c1" }, "4f2a9c1"],
  ])("a service's crash is unhandled, and has its release: %s", async (crash, env, release) => {
    const { to, event } = await sentry();
    const service = scratch({
      "package.json": '{"version": "3.1.4"}',
      "dist/package.json": '{"type": "commonjs"}',
      "dist/main.js": `const { createReporter, reportUncaught } = require(${JSON.stringify(join(root, "packages/reporter"))});
        reportUncaught(createReporter({ source: "billing", to: ["${to}"], spoolDir: "spool" }), { timeoutMs: 45000 });
        ${crash}`,
    });
    await execa(process.execPath, ["dist/main"], { cwd: service, env, reject: false });
    expect(event()).toMatchObject({
      level: "fatal",
      release,
      exception: { values: [{ value: "boom", mechanism: { handled: false } }] },
    });
  });

  test("the release is that of the failure, not of the flush, in a form that Sentry keeps", async () => {
    const { to, event } = await sentry();
    const spoolDir = await spool(to, ["a"], {
      release: "team/billing@7",
      environment: `eu/${"é".repeat(40)}`,
    });
    vi.stubEnv("SENTRY_RELEASE", "billing@8");
    await flushSpool({ spoolDir, to: [to], ...PATIENT });
    expect(event()).toMatchObject({ release: "team-billing@7", environment: `eu-${"é".repeat(30)}` });
  });

  test("a folded report is one event, which says how many it stands for", async () => {
    const receiver = await startReceiver(() => ({ status: 401 }));
    const to = `sentry+${receiver.url.replace("//", "//abcdef123456@")}/1`;
    const { reporter, spoolDir } = open(to, { maxSpoolBytes: 16 * 4096 });
    await storm(reporter, 100);
    await reporter.close(PATIENT);
    receiver.requests.length = 0;
    receiver.answer = () => ({});
    await flushSpool({ spoolDir, to: [to], ...PATIENT });
    const events = receiver.requests.map(({ body }) => JSON.parse(body.split("\n")[2]));
    const folded = events.filter(({ tags }) => tags.folded);
    expect(folded).toMatchObject([{ extra: { count: 101 - events.length } }]);
    expect(folded[0].extra.subjects).toContain(folded[0].tags.subject);
  });

  test("a crash that has only its phase to show for it is unhandled", async () => {
    const { to, event } = await sentry();
    const { reporter } = open(to);
    await reporter.report("boom", { phase: "uncaught" });
    await reporter.close(PATIENT);
    expect(event().exception.values[0].mechanism.handled).toBe(false);
  });

  test.each([
    ["600:error;default:project", 1],
    ["600::organization", 1],
    ["600:transaction:project", 3],
  ])("after the rate limit %s, %i of 3 are sent", async (limit, delivered) => {
    const receiver = await startReceiver(() => ({ headers: { "x-sentry-rate-limits": limit } }));
    const { reporter } = open(`sentry+${receiver.url.replace("//", "//key@")}/1`);
    await Promise.all([1, 2, 3].map((n) => reporter.report(n)));
    expect(await reporter.close(PATIENT)).toEqual({ delivered, pending: 3 - delivered, dropped: 0 });
  });
});

test.each([
  ["failures.jsonl", '"failures.jsonl" is not a report destination'],
  ["localhost:7400", "is not a report destination"],
  ["ftp://ci:hunter22@localhost/?key=hunter22", '"ftp://…localhost/…" is not'],
  ["htps://localhost/hooks/hunter22", '"htps://localhost/…" is not'],
  ["https:/localhost/hunter22", '"https:/…" is not'],
  ["localhost/hunter22", '"localhost/…" is not'],
  ["http:///hunter22", '"http:///…" is not'],
  ["/var/log/failures.jsonl", '"/var/log/failures.jsonl" is not'],
  ["localhost/hooks/a@hunter22", "is not a report destination"],
  ["http://localhost:port/hunter22", '"http://localhost:port/…" is not'],
  ["http://", "is not a report destination"],
  ["http://ci:hunter22/x@localhost", "is not a report destination"],
  ["file:", "is not a report destination"],
  ["file://relative/path", "does not name a local file"],
  ["sentry+http://localhost/1", "has no key"],
  ["sentry+http://hunter22@localhost", "has no project"],
])("%s is refused at once, without its secrets", (url, message) => {
  const create = () => createReporter({ source: "billing", to: [url] });
  expect(create).toThrow(Failure);
  expect(create).toThrow(message);
  expect(create).not.toThrow("hunter22");
});

test("a source that CloudEvents would refuse is refused at once", () => {
  expect(() => createReporter({ source: "", to: [] })).toThrow("source must be");
});

test("file:~/PATH is under the home folder", async () => {
  const home = scratch();
  vi.stubEnv("HOME", home);
  const { reporter } = open("file:~/failures.jsonl");
  vi.unstubAllEnvs();
  const { id } = await reporter.report("a");
  await reporter.close(PATIENT);
  expect(JSON.parse(readFileSync(join(home, "failures.jsonl"), "utf8"))).toMatchObject({ id });
});

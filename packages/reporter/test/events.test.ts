import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { changeSchema, recoverySchema } from "@failform/error-envelope/schema";
import { scratch } from "@failform/test-support/executables";
import { startReceiver, TAKES_BATCHES } from "@failform/test-support/receiver";
import { HTTP } from "cloudevents";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { flushSpool } from "../src/index.js";
import { contentsOf, open, PATIENT, STORM, service, storm } from "./open.js";

const web = { subject: "deployment/web", message: "3 of 3 are ready" };
const kindOf = ({ type }) => type.split(".")[1];
const sentryUrl = ({ url }) => `sentry+${url.replace("//", "//sentry-key@")}/1`;

/** A reporter that stores, and sends nothing until the flush. */
async function offline(options) {
  const receiver = await startReceiver(() => TAKES_BATCHES);
  const opened = open(receiver.url, options);
  await opened.reporter.close();
  return { ...opened, receiver, flush: () => flushSpool({ spoolDir: opened.spoolDir, ...PATIENT }) };
}

describe("recoveries and changes", () => {
  test("reach a file and a receiver of CloudEvents in their order, masked", async () => {
    const receiver = await startReceiver();
    const path = join(scratch(), "events.jsonl");
    const options = { environment: "prod", secrets: ["hunter2-hunter2"] };
    const { reporter } = open([receiver.url, `file:${path}`], options);
    const receipts = await Promise.all([
      reporter.report("crashed", { subject: web.subject }),
      reporter.changed({
        ...web,
        message: "set hunter2-hunter2 and sesame-sesame",
        secrets: ["sesame-sesame"],
      }),
      reporter.recovered({ ...web, id: "web/recovered/7" }),
    ]);
    expect(await reporter.close(PATIENT)).toEqual({ delivered: 6, pending: 0, dropped: 0 });

    const lines = readFileSync(path, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(receiver.taken()).toEqual(lines);
    expect(receipts).toEqual(lines.map(({ id }) => ({ id, stored: true })));
    const common = { source: "billing", environment: "prod", subject: web.subject };
    expect(changeSchema.parse(lines[1])).toMatchObject({ ...common, data: { message: "set *** and ***" } });
    expect(recoverySchema.parse(lines[2])).toMatchObject({
      ...common,
      id: "web/recovered/7",
      data: { message: web.message },
    });
    expect(receiver.requests.map((request) => HTTP.toEvent(request).validate())).toEqual([true, true, true]);
  });

  test("never reach Sentry or a collector, nor wait for them", async () => {
    const receiver = await startReceiver();
    const to = [sentryUrl(receiver), `otlp+${receiver.url}/v1/logs`];
    const { reporter, spoolDir, warnings } = open([...to, `file:${join(scratch(), "events.jsonl")}`]);
    const [recovery] = await Promise.all([
      reporter.recovered(web),
      reporter.report("down"),
      reporter.changed(web),
    ]);
    expect(recovery.stored).toBe(true);
    expect(await reporter.close(PATIENT)).toEqual({ delivered: 5, pending: 0, dropped: 0 });
    expect(receiver.requests.map(({ body }) => body.includes(web.message))).toEqual([false, false]);
    expect(contentsOf(spoolDir)).not.toContain(web.message);
    expect(warnings).toEqual([]);
    expect(await open(to).reporter.recovered(web)).toMatchObject({ stored: false });
  });

  test("are dated in the order of the calls, though the clock stands still or goes back", async () => {
    const { reporter, receiver, flush } = await offline();
    const now = vi.spyOn(Date, "now").mockReturnValue(Date.now());
    onTestFinished(() => now.mockRestore());
    const calls = [reporter.recovered(web), reporter.report("down again", web)];
    now.mockReturnValue(Date.now() - 60_000);
    calls.push(reporter.recovered(web));
    now.mockRestore();
    await Promise.all(calls);
    await flush();
    const [before, failed, after] = receiver.taken().map(({ time }) => Date.parse(time));
    expect([failed - before, after - failed]).toEqual([1, 0]);
  });

  test("a change is dated before the failure that follows it, though the clock goes back", async () => {
    const { reporter, receiver, flush } = await offline();
    const now = vi.spyOn(Date, "now").mockReturnValue(Date.now());
    onTestFinished(() => now.mockRestore());
    const calls = [reporter.changed({ message: "deploying web:8" })];
    now.mockReturnValue(Date.now() - 60_000);
    calls.push(reporter.report("down", web));
    now.mockRestore();
    await Promise.all(calls);
    await flush();
    const [changed, failed] = receiver.taken().map(({ time }) => Date.parse(time));
    expect(failed - changed).toBe(1);
  });

  test("keep their place in a long queue, which only a crash jumps", async () => {
    const { reporter, receiver, flush } = await offline();
    await storm(reporter);
    await storm(reporter, 2);
    await reporter.recovered(web);
    await storm(reporter, 2);
    await reporter.report("new cause");
    await reporter.report("crash", { crashed: true });
    expect(await flush()).toMatchObject([{ delivered: STORM + 7, pending: 0 }]);
    const taken = receiver.taken();
    expect(taken[0].data.message).toBe("crash");
    expect(taken.slice(-4).map(({ data }) => data.message.slice(0, 7))).toEqual([
      "3 of 3 ",
      "new cau",
      "request",
      "request",
    ]);
  });

  test("are stored by a process that exits at once", async () => {
    const receiver = await startReceiver();
    const spoolDir = scratch();
    await service(
      { to: [receiver.url], spoolDir },
      `reporter.recovered(${JSON.stringify(web)}); process.exit();`,
    );
    await flushSpool({ spoolDir, ...PATIENT });
    expect(receiver.taken().map(kindOf)).toEqual(["recovery"]);
  });

  test("that are refused are set aside, and a flush names them", async () => {
    const receiver = await startReceiver(() => ({ status: 400 }));
    const { reporter, spoolDir, warnings } = open(receiver.url);
    await reporter.recovered(web);
    await reporter.close(PATIENT);
    const summary = "recovery of deployment/web: 3 of 3 are ready";
    expect(warnings).toEqual([expect.stringContaining(summary)]);
    expect(await flushSpool({ spoolDir, ...PATIENT })).toMatchObject([{ refusedReports: [{ summary }] }]);
  });

  test("never reject: what says nothing is dropped with a warning", async () => {
    const { reporter, warnings } = await offline();
    const dropped = { id: "", stored: false };
    expect(await reporter.recovered({ subject: " ", message: "well" })).toEqual(dropped);
    expect(await reporter.changed()).toEqual(dropped);
    expect(await reporter.recovered({ subject: "web" })).toMatchObject({ stored: true });
    expect(warnings).toEqual([
      "dropped a recovery that names no subject",
      expect.stringContaining("dropped a change whose options cannot be read"),
    ]);
  });
});

describe("a report with its own id", () => {
  const message = `request 10000 ${"was refused ".repeat(330)}`;

  test("is neither folded nor folded into, in a storm of its cause", async () => {
    const { reporter, receiver, flush, warnings } = await offline();
    const ids = Array.from({ length: 2000 }, () => randomUUID());
    const calls = ids.flatMap((id) => [
      reporter.report(message, { id, subject: id }),
      reporter.report(message),
    ]);
    expect((await Promise.all(calls)).every(({ stored }) => stored)).toBe(true);
    expect(await flush()).toMatchObject([{ delivered: 4000, dropped: 0 }]);
    const own = receiver.taken().filter(({ subject }) => subject);
    expect(own.map(({ id, subject, count }) => [id, subject, count])).toEqual(
      ids.map((id) => [id, id, undefined]),
    );
    expect(receiver.taken().length).toBeLessThan(4000);
    expect(warnings).toEqual([]);
  });

  test("is counted as lost, and not folded, when the spool is full", async () => {
    const receiver = await startReceiver(() => ({ status: 401 }));
    const { reporter, spoolDir } = open(receiver.url, { maxSpoolBytes: 64 * 1024 });
    await Promise.all(Array.from({ length: 100 }, (_, n) => reporter.report(message, { id: `id-${n}` })));
    const { pending, dropped } = await reporter.close(PATIENT);
    expect(pending + dropped).toBe(100);
    expect(pending).toBeLessThan(17);
    expect(contentsOf(spoolDir)).not.toContain('"count"');
  });

  test.each(["", "two words", "x".repeat(201), 17, "id-hunter2-hunter2"])(
    "gets a new one for %j",
    async (bad) => {
      const { reporter, receiver, flush, warnings } = await offline({ secrets: ["hunter2-hunter2"] });
      const { id } = await reporter.report("down", { id: bad });
      await flush();
      expect(receiver.taken()).toMatchObject([{ id: expect.stringMatching(/^[\da-f-]{36}$/) }]);
      expect(warnings).toEqual([
        expect.stringMatching(`^the id that was given .* so ${id} is sent in its place`),
      ]);
    },
  );

  test("has the same event id at Sentry each time, be it a UUID or not", async () => {
    const receiver = await startReceiver();
    const { reporter } = open(sentryUrl(receiver));
    const uuid = randomUUID();
    for (const id of [uuid.toUpperCase(), "web/7", "web/7", "web/8"]) await reporter.report("down", { id });
    await reporter.close(PATIENT);
    const ids = receiver.requests.map(({ body }) => JSON.parse(body.split("\n")[0]).event_id);
    expect(ids).toEqual([uuid.replaceAll("-", ""), ids[2], ids[1], expect.stringMatching(/^[\da-f]{32}$/)]);
    expect(ids[3]).not.toBe(ids[2]);
  });
});

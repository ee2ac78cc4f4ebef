import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { reportSchema } from "@failform/error-envelope/schema";
import { scratch } from "@failform/test-support/executables";
import { eventually, startReceiver, TAKES_BATCHES } from "@failform/test-support/receiver";
import { afterEach, describe, expect, test, vi } from "vitest";
import { flushSpool } from "../src/index.js";
import { open, PATIENT, STORM, service, spool, storm } from "./open.js";

// So that a test can stand in for a disk that does not answer.
vi.mock("node:fs/promises", async (original) => {
  const real = await original();
  return { ...real, writeFile: vi.fn(real.writeFile) };
});

/** An answer that a close does not wait out. */
const down = () => ({ status: 401 });
const total = (reports) => reports.reduce((sum, { count = 1 }) => sum + count, 0);
const messages = (reports) => reports.map(({ data }) => data.message);
const unwritable = () => join(scratch({ file: "" }), "file");
/** Letters, as a number does not make another cause. */
const word = (n) => [...String(n)].map((digit) => "ghijklmnop"[digit]).join("");
const LARGE = "of a long text ".repeat(1000);

async function flushed(receiver, spoolDir) {
  receiver.answer = () => TAKES_BATCHES;
  expect(await flushSpool({ spoolDir, ...PATIENT })).toMatchObject([{ pending: 0, dropped: 0 }]);
  return receiver.taken();
}

afterEach(() => {
  vi.restoreAllMocks();
  vi.mocked(writeFile).mockReset();
});

describe("folding", () => {
  test("keeps the count, the first failure and samples, and each call resolves to a stored report", async () => {
    const receiver = await startReceiver(() => TAKES_BATCHES);
    const { reporter, warnings } = open(receiver.url);
    const receipts = await storm(reporter);
    expect(await reporter.close(PATIENT)).toEqual({ delivered: STORM, pending: 0, dropped: 0 });

    const reports = receiver.taken();
    const [folded, ...others] = reports.filter(({ count }) => count);
    const first = STORM - folded.count;
    expect([total(reports), others, warnings]).toEqual([STORM, [], []]);
    expect(reportSchema.parse(folded)).toMatchObject({
      subject: `order/${first}`,
      subjects: JSON.stringify(Array.from({ length: 10 }, (_, n) => `order/${first + n}`)),
      data: { message: expect.stringContaining(`request ${10_000 + first} `) },
    });
    expect(Date.parse(folded.lasttime)).toBeGreaterThan(Date.parse(folded.time));
    expect(receipts.every(({ stored }) => stored)).toBe(true);
    expect(new Set(receipts.map(({ id }) => id))).toEqual(new Set(reports.map(({ id }) => id)));
  });

  test("joins only one cause, phase and fault, and never a crash with what was caught", async () => {
    const receiver = await startReceiver(() => TAKES_BATCHES);
    const { reporter } = open(receiver.url, { secrets: ["hidden-value"] });
    void storm(reporter);
    const error = { name: "Error", message: "no route", cause: null, phase: null };
    const kinds = [
      [error],
      [error, { phase: "charge" }],
      [error, { crashed: true }],
      [{ ...error, fault: "user" }],
      [{ ...error, message: "no host" }],
    ];
    for (const subject of ["a", "hidden-value", "a"]) {
      for (const [thrown, options] of kinds) void reporter.report(thrown, { ...options, subject });
    }
    await reporter.close(PATIENT);
    expect(receiver.taken().filter(({ subject }) => subject === "a")).toMatchObject(
      Array(5).fill({ count: 3, subjects: '["a","***"]' }),
    );
  });

  test.each([
    [2000, false],
    [10_000, true],
  ])("at %i repeats a second: %s", async (perSecond, isFolded) => {
    let now = performance.now();
    vi.spyOn(performance, "now").mockImplementation(() => now);
    const path = join(scratch(), "failures.jsonl");
    const { reporter } = open(`file:${path}`);
    for (let round = 0; round < 5; round++) {
      now += 1_000_000 / perSecond;
      await Promise.all(Array.from({ length: 1000 }, () => reporter.report("no route")));
    }
    await reporter.close(PATIENT);
    const reports = readFileSync(path, "utf8").trimEnd().split("\n").map(JSON.parse);
    expect([total(reports), reports.length < 5000]).toEqual([5000, isFolded]);
  });

  test("never changes the count of a report that may have been sent", async () => {
    const receiver = await startReceiver(down);
    const { reporter } = open(receiver.url, { spoolDir: unwritable() });
    const fail = () => reporter.report(`no route ${LARGE}`);
    await fail();
    await eventually(() => expect(receiver.requests.length).toBeGreaterThan(0));
    await storm(reporter);
    await Promise.all([fail(), fail()]);
    receiver.answer = () => TAKES_BATCHES;
    expect(await reporter.close(PATIENT)).toEqual({ delivered: STORM + 3, pending: 0, dropped: 0 });
    const sent = receiver.taken().filter(({ data }) => data.message.startsWith("no route"));
    expect(sent.map(({ count }) => count)).toEqual([undefined, 2]);
  });

  test("for a destination whose spool is full leaves another's reports as they are", async () => {
    const [dead, healthy] = await Promise.all([startReceiver(down), startReceiver(() => TAKES_BATCHES)]);
    const { reporter, spoolDir } = open([dead.url, healthy.url], { maxSpoolBytes: 32 * 4096 });
    for (let round = 1; round <= 8; round++) {
      await storm(reporter, 15);
      await eventually(() => expect(healthy.taken()).toHaveLength(round * 15));
    }
    expect(await reporter.close(PATIENT)).toMatchObject({ dropped: 0 });
    dead.answer = () => TAKES_BATCHES;
    await flushSpool({ spoolDir, to: [dead.url], ...PATIENT });
    expect([total(dead.taken()), dead.taken().length < 120]).toEqual([120, true]);
  });
});

describe("a crash and the first of each cause", () => {
  const rare = ["no route", "no host", "no table"];

  test("find room in a spool that a storm has filled, and so does its count", async () => {
    const receiver = await startReceiver(down);
    const maxSpoolBytes = 64 * 4096;
    const { reporter, spoolDir } = open(receiver.url, { maxSpoolBytes });
    expect((await storm(reporter)).at(-1).stored).toBe(false);
    for (const message of rare) expect(await reporter.report(message)).toMatchObject({ stored: true });
    expect(await reporter.close(PATIENT)).toEqual({ delivered: 0, pending: STORM + 3, dropped: 0 });
    const sizes = readdirSync(spoolDir, { recursive: true }).map(
      (name) => statSync(join(spoolDir, name)).size,
    );
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(maxSpoolBytes);

    const reports = await flushed(receiver, spoolDir);
    expect(total(reports)).toBe(STORM + 3);
    expect(messages(reports.slice(0, 300))).toEqual(expect.arrayContaining(rare));
  });

  test("leave the last room to a repeat that cannot be folded, at exit", async () => {
    const receiver = await startReceiver(down);
    const { reporter, spoolDir } = open(receiver.url, { maxSpoolBytes: 8 * 4096 });
    for (let n = 0; n < 7; n++) await reporter.report(n === 0 ? "no route" : `no ${word(n)}`);
    expect(await reporter.report("no route")).toMatchObject({ stored: false });
    expect(await reporter.close(PATIENT)).toEqual({ delivered: 0, pending: 8, dropped: 0 });
    expect(await flushed(receiver, spoolDir)).toHaveLength(8);
  });

  test("find room in a spool that a command has filled by failing in run after run", async () => {
    const receiver = await startReceiver(down);
    const spoolDir = scratch();
    async function run(message, options) {
      const { reporter } = open(receiver.url, { spoolDir, maxSpoolBytes: 8 * 4096 });
      await reporter.close(PATIENT);
      return (await reporter.report(message, options)).stored;
    }
    const stored = [];
    for (let n = 0; n < 8; n++) stored.push(await run("no route"));
    expect(stored).toEqual([...Array(7).fill(true), false]);
    expect([await run("no host"), await run("no table"), await run("no table", { crashed: true })]).toEqual([
      true,
      false,
      true,
    ]);
  });

  test("do not give way to repeats when they are refused", async () => {
    const receiver = await startReceiver(() => ({ status: 400 }));
    const { reporter, spoolDir } = open(receiver.url, { maxSpoolBytes: 8 * 4096 });
    for (const [index, message] of ["the end", ...rare, ...Array(8).fill("no route")].entries()) {
      await reporter.report(message, { crashed: index === 0 });
      await eventually(() =>
        expect(readdirSync(spoolDir, { recursive: true }).join()).not.toMatch(/\d\.json/),
      );
    }
    expect(await reporter.close(PATIENT)).toEqual({ delivered: 0, pending: 6, dropped: 6 });
    expect(messages(await flushed(receiver, spoolDir)).slice(0, 4)).toEqual(["the end", ...rare]);
  });

  test("are sent ahead of a long queue", async () => {
    const receiver = await startReceiver(down);
    const { reporter, spoolDir } = open(receiver.url);
    await storm(reporter);
    await reporter.report("no host");
    await reporter.report("the end", { crashed: true });
    await reporter.close(PATIENT);
    const sent = messages(await flushed(receiver, spoolDir));
    expect(sent[0]).toBe("the end");
    expect(sent.indexOf("no host")).toBeLessThan(500);
  });

  test("when memory is full of other causes, a crash is kept, and every loss is said", async () => {
    const receiver = await startReceiver(down);
    const spoolDir = unwritable();
    const { reporter, warnings } = open(receiver.url, { spoolDir });
    await Promise.all(Array.from({ length: 1200 }, (_, n) => reporter.report(`${word(n)} ${LARGE}`)));
    await reporter.report(`the end ${LARGE}`, { crashed: true });
    rmSync(spoolDir);
    const { pending, dropped } = await reporter.close(PATIENT);
    expect([pending + dropped, dropped > 1]).toEqual([1201, true]);
    expect(warnings.at(-1)).toMatch(`dropped ${dropped} reports`);
    expect((await flushed(receiver, spoolDir))[0]).toMatchObject({ crashed: true });
  });
});

describe("a process that ends without waiting", () => {
  const LOOP = "for (let n = 0; n < 8000; n++) reporter.report(new Error('request ' + n + ' failed'));";

  test.each([
    [
      "a crash that is reported",
      "failform.reportUncaught(reporter, { timeoutMs: 45000 }); throw new Error('the end')",
      8001,
    ],
    ["a crash that is not", "throw new Error('the end')", 8000],
    [
      "an exit in the middle of a write",
      "for (let n = 0; n < 12; n++) await new Promise(setImmediate); process.exit()",
      8000,
    ],
  ])("loses nothing of a storm to %s", async (_, ending, count) => {
    const receiver = await startReceiver(down);
    const spoolDir = scratch();
    await service({ to: [receiver.url], spoolDir }, LOOP + ending);
    expect(total(await flushed(receiver, spoolDir))).toBe(count);
  });

  test("says how many it could not store", async () => {
    const receiver = await startReceiver(down);
    const { stderr } = await service(
      { to: [receiver.url], spoolDir: unwritable() },
      `${LOOP} process.exit()`,
    );
    expect(stderr).toMatch(/8000 reports undelivered .*lost/);
  });
});

test.each([
  ["one cause", "'request ' + n"],
  ["distinct causes", "[...String(n)].map((digit) => 'ghijklmnop'[digit]).join('')"],
])("a loop that never yields stores more than its heap of %s", async (_, words) => {
  const receiver = await startReceiver(down);
  const { stdout, stderr } = await service(
    { to: [receiver.url], spoolDir: scratch() },
    `const text = "of a long text ".repeat(330);
    for (let n = 0; n < 10000; n++) reporter.report(${words} + " " + text);
    console.log(JSON.stringify(await reporter.close({ timeoutMs: 45000 })))`,
    ["--max-old-space-size=32"],
  );
  expect(stdout, stderr).toBe('{"delivered":0,"pending":10000,"dropped":0}');
});

test.each([
  ["small", "", 700, [1, 500, 199]],
  ["large", LARGE, 80, [1, expect.toSatisfy((size) => size < 55), expect.any(Number)]],
])(
  "an inbox that is behind gets larger batches, as far as their size allows: %s",
  async (_, text, count, sizes) => {
    const receiver = await startReceiver(() => ({ body: { accepted: 1, duplicates: 0, rejected: [] } }));
    const spoolDir = await spool(receiver.url, Array(count).fill(`failed ${text}`));
    await flushSpool({ spoolDir, ...PATIENT });
    expect(receiver.requests.map(({ body }) => [JSON.parse(body)].flat().length)).toEqual(sizes);
  },
);

test("close() gives up on a disk that does not answer, and the write still ends well", async () => {
  const receiver = await startReceiver(down);
  const { reporter, warnings } = open(receiver.url);
  await reporter.report("a");
  const write = vi.mocked(writeFile).getMockImplementation();
  let release = () => {};
  const hung = new Promise((resolve) => {
    release = resolve;
  });
  vi.mocked(writeFile).mockImplementation((...args) => hung.then(() => write(...args)));
  vi.mocked(writeFile).mockClear();
  void reporter.report("b");
  await eventually(() => expect(writeFile).toHaveBeenCalled());
  const reported = reporter.report("c");
  expect(await reporter.close({ timeoutMs: 0 })).toEqual({ delivered: 0, pending: 3, dropped: 0 });
  expect(warnings.at(-1)).toContain("slow disk");
  release();
  expect(await reported).toMatchObject({ stored: true });
  await eventually(() => expect(warnings.at(-1)).toMatch(/^3 reports undelivered/));
});

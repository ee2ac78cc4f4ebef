import { readdirSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { eventually, startReceiver, TAKES_BATCHES } from "@failform/test-support/receiver";
import { expect, test } from "vitest";
import { flushSpool } from "../src/index.js";
import { open, PATIENT, spool } from "./open.js";

const messages = (receiver) => receiver.taken().map(({ data }) => data.message);
const setAside = (spoolDir) =>
  readdirSync(spoolDir, { recursive: true }).filter((name) => name.endsWith(".refused.json"));

test.each([
  [400, "http://"],
  [413, "http://"],
  [422, "http://"],
  [400, "sentry+http://abcdef123456@"],
])("a %i from %s sets reports aside, and only a flush sends them again", async (status, start) => {
  const receiver = await startReceiver(() => ({ status }));
  const url = `${receiver.url.replace("http://", start)}/1`;
  const { reporter, spoolDir } = open(url);
  const ids = [(await reporter.report("a")).id, (await reporter.report("b")).id];
  expect(await reporter.close(PATIENT)).toEqual({ delivered: 0, pending: 2, dropped: 0 });

  const next = open(url, { spoolDir });
  await next.reporter.close(PATIENT);
  expect([next.warnings, receiver.requests.length]).toEqual([[], 2]);

  const flush = () => flushSpool({ spoolDir, to: [url], ...PATIENT });
  expect(await flush()).toMatchObject([
    { pending: 2, refused: 2, error: { code: `${status}` }, refusedReports: ids.map((id) => ({ id })) },
  ]);
  expect(receiver.requests).toHaveLength(4);
  receiver.answer = () => ({});
  expect(await flush()).toMatchObject([{ delivered: 2, pending: 0, refused: 0, error: null }]);
  expect(setAside(spoolDir)).toEqual([]);
});

test("one that is refused takes none of its batch with it", async () => {
  const receiver = await startReceiver(({ body }) =>
    body.includes("poison") ? { status: 400, body: { detail: "no thanks" } } : TAKES_BATCHES,
  );
  const spoolDir = await spool(receiver.url, ["a", "b", "poison", "c"]);
  const { reporter, warnings } = open(receiver.url, { spoolDir });
  expect(await reporter.close(PATIENT)).toEqual({ delivered: 3, pending: 1, dropped: 0 });
  expect(messages(receiver)).toEqual(["a", "b", "c"]);
  expect(warnings).toEqual([expect.stringMatching(/refused 1 report, set aside .*no thanks.*poison/)]);
});

test("the item that the inbox names as rejected is the one set aside", async () => {
  const receiver = await startReceiver(({ body }) => ({
    body: {
      accepted: 1,
      duplicates: 0,
      rejected: body.startsWith("[") ? [{ index: 1, detail: "too deep" }] : [],
    },
  }));
  const spoolDir = await spool(receiver.url, ["a", "b", "the third", "d"]);
  expect(await flushSpool({ spoolDir, onWarning() {}, ...PATIENT })).toMatchObject([
    {
      delivered: 3,
      error: { message: expect.stringContaining("too deep") },
      refusedReports: [{ summary: expect.stringContaining("the third") }],
    },
  ]);
});

test("they stay within the spool's bound, where the oldest give way to new reports", async () => {
  const receiver = await startReceiver(() => ({ status: 400 }));
  const { reporter, warnings, spoolDir } = open(receiver.url, { maxSpoolBytes: 3 * 4096 });
  for (const [index, message] of [..."abcde"].entries()) {
    expect(await reporter.report(message)).toMatchObject({ stored: true });
    await eventually(() => expect(setAside(spoolDir)).toHaveLength(Math.min(index + 1, 3)));
  }
  expect(await reporter.close(PATIENT)).toEqual({ delivered: 0, pending: 3, dropped: 2 });
  expect(warnings).toContainEqual(expect.stringMatching(/^dropped 1 report .*gives way to new reports/));

  receiver.answer = () => ({});
  await flushSpool({ spoolDir, ...PATIENT });
  expect(messages(receiver)).toEqual([..."cde"]);
});

test("one that no disk takes is counted and said", async () => {
  const receiver = await startReceiver(() => ({ status: 400 }));
  const { reporter, warnings } = open(receiver.url, { spoolDir: join(scratch({ file: "" }), "file") });
  await reporter.report("the only copy");
  expect(await reporter.close(PATIENT)).toEqual({ delivered: 0, pending: 0, dropped: 1 });
  expect(warnings.at(-1)).toMatch(/^dropped 1 report .*cannot hold it.*400.*the only copy/);
});

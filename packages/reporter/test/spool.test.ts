import {
  closeSync,
  cpSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { root, scratch } from "@failform/test-support/executables";
import { eventually, startReceiver, TAKES_BATCHES } from "@failform/test-support/receiver";
import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { flushSpool } from "../src/index.js";
import { open, PATIENT, service, spool } from "./open.js";

const down = () => ({ status: 503 });

function filesIn(folder) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => path.endsWith(".json"));
}

test("whatever had resolved survives kill -9 in the middle of writing and sending", async () => {
  const receiver = await startReceiver(() => new Promise(() => {}));
  const spoolDir = scratch();
  const child = service(
    { to: [receiver.url], spoolDir },
    'for (;;) console.log((await reporter.report("x")).id)',
  );
  let printed = 0;
  child.stdout.on("data", (chunk) => {
    printed += chunk.length;
  });
  await eventually(() => expect(printed > 2000 && receiver.requests.length > 0).toBe(true));
  child.kill("SIGKILL");
  const ids = (await child).stdout.split("\n");

  receiver.answer = () => TAKES_BATCHES;
  // Shorter than it takes a lock to grow old: it must be seen that its owner is dead.
  expect(await flushSpool({ spoolDir, timeoutMs: 15_000 })).toMatchObject([{ pending: 0, dropped: 0 }]);
  expect(receiver.taken().map(({ id }) => id)).toEqual(expect.arrayContaining(ids));
});

test("processes that share a spool deliver each report once", async () => {
  const spoolDir = scratch();
  const path = join(scratch(), "failures.jsonl");
  const body =
    "for (let n = 0; n < 10; n++) for (const { id } of await Promise.all([1, 2, 3, 4].map((m) => reporter.report(m)))) console.log(id); await reporter.close({ timeoutMs: 45000 })";
  const runs = await Promise.all([1, 2, 3, 4].map(() => service({ to: [`file:${path}`], spoolDir }, body)));
  const ids = readFileSync(path, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line).id);
  expect(runs.map(({ stderr }) => stderr).join("")).toBe("");
  expect(ids).toHaveLength(160);
  expect(ids.sort()).toEqual(runs.flatMap(({ stdout }) => stdout.split("\n")).sort());
});

test("a lock is respected while its owner lives, and says so", async () => {
  const receiver = await startReceiver(down);
  const { reporter, spoolDir } = open(receiver.url);
  await reporter.report("x");
  await reporter.close({ timeoutMs: 0 });
  symlinkSync(`${process.ppid}@${hostname()}`, join(spoolDir, readdirSync(spoolDir)[0], "sending"));
  receiver.answer = () => ({});
  expect(await flushSpool({ spoolDir, timeoutMs: 500 })).toMatchObject([
    { pending: 1, error: { name: "SpoolBusy" } },
  ]);

  vi.setSystemTime(Date.now() + 60_000);
  const flushed = await flushSpool({ spoolDir, ...PATIENT }).finally(() => vi.useRealTimers());
  expect(flushed).toMatchObject([{ delivered: 1 }]);
});

test("an open reporter does not keep its process alive", async () => {
  const receiver = await startReceiver(down);
  const result = await service(
    { to: [receiver.url], spoolDir: scratch() },
    'console.log((await reporter.report("x")).stored)',
  );
  expect(result).toMatchObject({ exitCode: 0, stdout: "true" });
});

test("no credential is spooled or said, and only the owner can read the spool", async () => {
  const receiver = await startReceiver(down);
  const secrets = ["bearer-value", "url-phrase", "query-value", "dsn-public-id"];
  const to = [
    `${receiver.url}/a`,
    `${receiver.url.replace("//", "//ci:url-phrase@")}/b?token=query-value`,
    `sentry+${receiver.url.replace("//", "//dsn-public-id@")}/1`,
  ];
  const { reporter, warnings, spoolDir } = open(to, { token: "bearer-value" });
  await reporter.report(`leaks ${secrets.join(" ")}`);
  await reporter.close({ timeoutMs: 100 });

  const files = filesIn(spoolDir);
  const everything = [...files, ...files.map((path) => readFileSync(path, "utf8")), ...warnings].join();
  expect(files).toHaveLength(6);
  for (const secret of secrets) expect(everything).not.toContain(secret);
  for (const path of files) expect(statSync(path).mode & 0o077).toBe(0);

  receiver.answer = () => ({});
  const rotated = to.map((url) => url.replace(/url-phrase|query-value|dsn-public-id/g, "rotated"));
  expect(await flushSpool({ spoolDir, to: rotated, ...PATIENT })).toMatchObject(
    Array(3).fill({ delivered: 1 }),
  );
});

test("an unwritable spool falls back to memory, with one warning", async () => {
  const receiver = await startReceiver();
  const { reporter, warnings } = open(receiver.url, {
    spoolDir: join(scratch({ file: "" }), "file", "spool"),
  });
  expect([await reporter.report("a"), await reporter.report("b")]).toMatchObject([
    { stored: false },
    { stored: false },
  ]);
  expect(await reporter.close(PATIENT)).toEqual({ delivered: 2, pending: 0, dropped: 0 });
  expect(warnings).toEqual([expect.stringMatching(/kept in memory only: ENOTDIR/)]);
});

test("a spool or a file under a folder that can hold nothing fails, rather than hangs", async () => {
  const gone = scratch();
  const descriptor = openSync(gone, "r");
  rmSync(gone, { recursive: true });
  const { reporter } = open(`file:/dev/fd/${descriptor}/logs/out.jsonl`, {
    spoolDir: `/dev/fd/${descriptor}/spool`,
  });
  expect(await reporter.report("a")).toMatchObject({ stored: false });
  expect(await reporter.close(PATIENT)).toMatchObject({ dropped: 1 });
  closeSync(descriptor);
});

test("what was only in memory at the end is said to be lost", async () => {
  const receiver = await startReceiver(down);
  const { reporter, warnings } = open(receiver.url, { spoolDir: join(scratch({ file: "" }), "file") });
  await reporter.report("a");
  expect(await reporter.close({ timeoutMs: 50 })).toEqual({ delivered: 0, pending: 0, dropped: 1 });
  expect(warnings.at(-1)).toMatch(/1 report undelivered.*lost/);
});

test("a spool that is deleted under a reporter is made again", async () => {
  const receiver = await startReceiver(down);
  const { reporter, spoolDir } = open(receiver.url);
  await reporter.report("a");
  await reporter.close({ timeoutMs: 0 });
  rmSync(spoolDir, { recursive: true });
  expect(await reporter.report("b")).toMatchObject({ stored: true });
});

test("a full spool keeps what it promised to, and counts what it turns away", async () => {
  const receiver = await startReceiver(down);
  const { reporter, warnings, spoolDir } = open(receiver.url, { maxSpoolBytes: 3 * 4096 });
  const results = [];
  for (const message of "abcdefgh") results.push(await reporter.report(message));
  expect(results.map(({ stored }) => stored)).toEqual([true, true, true, ...Array(5).fill(false)]);
  expect(await reporter.close({ timeoutMs: 0 })).toEqual({ delivered: 0, pending: 3, dropped: 5 });
  expect(warnings.join("\n")).toMatch(
    /the spool is full, so .* memory.*3 reports undelivered.*5 reports undelivered.*lost/s,
  );

  receiver.answer = () => ({});
  await flushSpool({ spoolDir, ...PATIENT });
  expect(receiver.taken().map(({ data }) => data.message)).toEqual(["a", "b", "c"]);
});

test("a report that finds the spool full is still delivered, ahead of those that are safe on disk", async () => {
  const receiver = await startReceiver(down);
  const { reporter } = open(receiver.url, { maxSpoolBytes: 2 * 4096 });
  for (const message of "ab") await reporter.report(message);
  expect(await reporter.report("newest")).toMatchObject({ stored: false });
  receiver.answer = ({ body }) => (body.includes("newest") || receiver.taken().length > 0 ? {} : down());
  expect(await reporter.close(PATIENT)).toEqual({ delivered: 3, pending: 0, dropped: 0 });
  expect(receiver.taken().map(({ data }) => data.message)).toEqual(["newest", "a", "b"]);
});

test("what is in memory at the end is stored, if the spool takes it by then", async () => {
  const receiver = await startReceiver(down);
  const spoolDir = join(scratch({ spool: "" }), "spool");
  const { reporter } = open(receiver.url, { spoolDir });
  expect(await reporter.report("a")).toMatchObject({ stored: false });
  rmSync(spoolDir);
  expect(await reporter.close({ timeoutMs: 0 })).toEqual({ delivered: 0, pending: 1, dropped: 0 });
  receiver.answer = () => ({});
  expect(await flushSpool({ spoolDir, ...PATIENT })).toMatchObject([{ delivered: 1 }]);
});

test("without a working folder, a relative spool falls back to memory and a relative file is refused", async () => {
  const receiver = await startReceiver();
  const { stdout } = await execa(
    process.execPath,
    [
      "-e",
      `const { createReporter } = require("@failform/reporter");
      const [, gone, url] = process.argv;
      process.chdir(gone);
      fs.rmdirSync(gone);
      const reporter = createReporter({ source: "billing", to: [url], spoolDir: "a/spool" });
      reporter.report("a").then(() => reporter.close({ timeoutMs: 45000 }));
      try { createReporter({ source: "billing", to: ["file:a/b"] }) } catch (error) { console.log(String(error)) }`,
      scratch(),
      receiver.url,
    ],
    { cwd: root },
  );
  expect(stdout).toBe('InvalidDestination: cannot find "file:a/b" without a working folder');
  expect(receiver.taken()).toHaveLength(1);
});

test.each([
  ["a line", (text) => text.replace(/"message":"b"/, "\0\0\0"), "ac"],
  ["its end", (text) => text.slice(0, text.indexOf('"message":"b"')), "a"],
  ["all of it", () => "", ""],
])("damage to a file, in %s, is counted, and the rest are delivered", async (_, damage, left) => {
  const receiver = await startReceiver();
  const spoolDir = await spool(receiver.url, [..."abc"]);
  const [path] = filesIn(spoolDir).sort();
  writeFileSync(path, damage(readFileSync(path, "utf8")));
  const warnings = [];
  expect(await flushSpool({ spoolDir, onWarning: (line) => warnings.push(line), ...PATIENT })).toMatchObject([
    { delivered: left.length, pending: 0, dropped: 3 - left.length },
  ]);
  expect(receiver.taken().map(({ data }) => data.message)).toEqual([...left]);
  expect(warnings).toEqual([expect.stringContaining("is damaged")]);
});

test("reports that come together share a file, which any run goes on with where the last stopped", async () => {
  const receiver = await startReceiver(() => ({ status: receiver.requests.length === 3 ? 401 : 200 }));
  const spoolDir = await spool(receiver.url, [..."abcde"]);
  const [path, ...others] = filesIn(spoolDir).sort();
  expect(others).toEqual([expect.stringMatching(/destination\.json$/)]);
  expect(JSON.parse(readFileSync(path, "utf8")).map(({ data }) => data.message)).toEqual([..."abcde"]);

  expect(await flushSpool({ spoolDir, ...PATIENT })).toMatchObject([{ delivered: 2, pending: 3 }]);
  expect(await flushSpool({ spoolDir, ...PATIENT })).toMatchObject([{ delivered: 3, pending: 0 }]);
  expect(receiver.taken().map(({ data }) => data.message)).toEqual([..."abcde"]);
});

/** Its destination is part of the format, so the child's descriptor 3 stands for a file of this test's own. */
async function flushFixture(name) {
  const spoolDir = scratch();
  cpSync(new URL(`fixtures/${name}`, import.meta.url), spoolDir, { recursive: true });
  const stored = filesIn(spoolDir)
    .filter((path) => !path.endsWith("destination.json"))
    .sort()
    .flatMap((path) => JSON.parse(readFileSync(path, "utf8")));
  const path = join(scratch(), "failures.jsonl");
  const flush = `require("@failform/reporter").flushSpool(${JSON.stringify({ spoolDir, ...PATIENT })}).then((result) => console.log(JSON.stringify(result)))`;
  const { stdout } = await execa("sh", ["-c", '"$0" -e "$1" 3<>"$2"', process.execPath, flush, path], {
    cwd: root,
  });
  const sent = readFileSync(path, "utf8").trimEnd().split("\n");
  return { stored, result: JSON.parse(stdout), sent: sent.map((line) => JSON.parse(line)) };
}

test("a spool that version 1 wrote is delivered whole", async () => {
  const { stored, result, sent } = await flushFixture("spool-v1");
  expect(result).toMatchObject([
    { destination: "file:///dev/fd/3", delivered: 3, pending: 0, dropped: 0, error: null },
  ]);
  expect(sent).toEqual(stored);
});

test("so is one with a batch that was partly sent, a folded report, and refused ones under either name", async () => {
  const { stored, result, sent } = await flushFixture("spool-v1-batches");
  expect(result).toMatchObject([{ delivered: 43, pending: 0, dropped: 0, error: null }]);
  expect(sent).toEqual(stored.slice(1));
});

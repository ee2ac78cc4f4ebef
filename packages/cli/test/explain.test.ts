import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { rootCause } from "@failform/error-envelope";
import { root, run, scratch } from "@failform/test-support/executables";
import { expect, test } from "vitest";

const example = (name) => join(root, "examples/explain", name);
const explain = (args, options) => run("failform", ["explain", ...args], options);
const log = readFileSync(example("deploy.log"));

test("shows the chain and its root cause on stdout, and succeeds", async () => {
  const { stdout, stderr, exitCode } = await explain([example("deploy.log")]);
  expect(stdout).toMatch(/^shop.MigrationError: migration 0042 was not applied/);
  expect(stdout).toContain("root cause: ConnectionRefused: connection to 192.0.2.15:5432 was refused");
  expect({ stderr, exitCode }).toEqual({ stderr: "", exitCode: 0 });
});

test.each([
  ["standard input", [], log],
  ["-", ["-"], log],
  ["gzip", [], gzipSync(log)],
  ["UTF-16 with CRLF", [], Buffer.from(`\ufeff${String(log).replaceAll("\n", "\r\n")}`, "utf16le")],
])("prints the bare envelope with --json, from %s", async (_, args, input) => {
  const { stdout, exitCode } = await explain(["--json", ...args], { input });
  expect(rootCause(JSON.parse(stdout))).toMatchObject({ code: "ECONNREFUSED", details: { line: 8 } });
  expect(exitCode).toBe(0);
});

test.each([
  ["", "the input is empty"],
  ["all is well\n", "nothing in the input looks like a failure"],
])("succeeds with no cause for %j", async (input, message) => {
  const { stdout, exitCode } = await explain(["--json"], { input });
  expect(JSON.parse(stdout)).toMatchObject({ name: "NoCauseFound", message });
  expect(exitCode).toBe(0);
});

test.each([
  ["missing.log", "cannot read missing.log: no such file or directory"],
  [".", "cannot read .: it is a folder"],
  ["core", "core is binary, not text"],
  ["bad.gz", "bad.gz is a damaged gzip file"],
])("refuses %s with a message that says why", async (file, message) => {
  const cwd = scratch({ core: Buffer.alloc(5000, 2), "bad.gz": gzipSync(log).fill(255, 10, 40) });
  const { stdout, stderr, exitCode } = await explain([file], { cwd });
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect({ stdout, exitCode }).toEqual({ stdout: "", exitCode: 2 });
});

test("says that a gzip file is cut short, and names no root cause", async () => {
  const cwd = scratch({ "cut.gz": gzipSync(log).subarray(0, -20) });
  const { stdout, exitCode } = await explain(["cut.gz"], { cwd });
  expect(stdout).toMatch(/^LogCutShort: the gzip data is cut short/);
  expect(stdout).not.toMatch(/^root cause/m);
  expect(exitCode).toBe(0);
});

test("names a rule that would never end", async () => {
  const cwd = scratch({ "rules.json": '[{"name": "Slow", "match": "(a|a)+b"}]' });
  const { stderr, exitCode } = await explain(["--rules", "rules.json"], { cwd, input: "a".repeat(99) });
  expect(stderr).toContain("while it tried the rule Slow");
  expect(exitCode).toBe(2);
});

test("applies rules from each file", async () => {
  const cwd = scratch({ "more.json": '[{"name": "Unused", "match": "never printed"}]' });
  const args = [example("render.log"), "--json", "--rules", "more.json", "--rules", example("rules.yaml")];
  expect(JSON.parse((await explain(args, { cwd })).stdout)).toMatchObject({
    message: "all 20 seats of RenderPro are taken",
    cause: {
      code: "LICENCE_SEATS_USED_UP",
      message: "no licence seat is free for RenderPro",
      hint: "Wait for a render to end, or ask for more seats of RenderPro.",
    },
  });
});

test("a rule's text is kept as typed", async () => {
  const cwd = scratch({ "rules.yaml": "- {name: Mine, match: 22.10, code: 0042, message: 1e3}" });
  const input = "error: there is no release 22.10";
  const { stdout } = await explain(["--json", "--rules", "rules.yaml"], { cwd, input });
  expect(rootCause(JSON.parse(stdout))).toMatchObject({ name: "Mine", code: "0042", message: "1e3" });
});

test.each([
  ["match: '('", /rules.yaml:3:\d+: rules\[0\].match: is not a regular expression: unterminated group/],
  ["match: 'a*'", /rules\[0\].match: matches every line/],
  [String.raw`match: '(\w+\s?)+!'`, /rules\[0\].match: repeats a repetition/],
  [
    "match: a\n    message: '{host} is down'",
    /rules.yaml:4:\d+: rules\[0\].message: match has no group named "host"/,
  ],
  ["match: a\n    retriable: true", /rules.yaml:4:\d+: .*retriable/],
])("refuses the rule %j", async (fields, message) => {
  const cwd = scratch({ "rules.yaml": `rules:\n  - name: Mine\n    ${fields}\n` });
  const { stderr, exitCode } = await explain(["--rules", "rules.yaml"], { cwd, input: log });
  expect(stderr).toMatch(message);
  expect(exitCode).toBe(2);
});

test("reports what it found", async () => {
  const file = join(scratch(), "reports.jsonl");
  await explain(["--report", `file:${file}`, "--report-timeout", "60"], { input: log });
  expect(rootCause(JSON.parse(readFileSync(file, "utf8")).data).code).toBe("ECONNREFUSED");
});

test("shows the chosen line among its neighbours, marked and numbered", async () => {
  const input = `${"copying\n".repeat(8)}error: the label is unknown\nstopping\n`;
  const { stdout } = await explain([], { input });
  expect(stdout).toContain("     8 │ copying\n  >  9 │ error: the label is unknown\n    10 │ stopping");
});

test("says that a guess is one, and what is next best", async () => {
  const input = `write /a: no space left on device\n${"copying\n".repeat(8)}x509: certificate signed by unknown authority`;
  const { stdout } = await explain([], { input });
  expect(stdout).toMatch(
    /^best guess: x509: [\s\S]*\n {2}next best: write \/a: no space left on device\n +line: 1/,
  );
  expect(stdout).not.toMatch(/hint|retry|root cause/);
});

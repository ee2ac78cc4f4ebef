import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { run, scratch } from "@failform/test-support/executables";
import { deadUrl, startReceiver } from "@failform/test-support/receiver";
import { expect, test } from "vitest";

const FAIL = ["--", "sh", "-c", "echo 'error: disk full' >&2; exit 3"];
const PATIENT = ["--report-timeout", "45s"];

test("--report sends a failure to each destination, in place of FAILFORM_REPORT", async () => {
  const [receiver, cwd] = [await startReceiver(), scratch()];
  const env = {
    FAILFORM_REPORT: "file:unused",
    FAILFORM_REPORT_TOKEN: "send-token",
    FAILFORM_ENVIRONMENT: "prod",
  };
  const result = await run(
    "failform",
    ["run", "--report", receiver.url, "--report", "file:logs/out.jsonl", ...PATIENT, ...FAIL],
    { cwd, env },
  );
  expect(result.exitCode).toBe(3);
  expect(receiver.requests[0].headers.authorization).toBe("Bearer send-token");
  expect(receiver.taken()).toMatchObject([
    { source: "failform", environment: "prod", data: { name: "CommandFailed" } },
  ]);
  expect([JSON.parse(readFileSync(join(cwd, "logs/out.jsonl"), "utf8"))]).toEqual(receiver.taken());
  expect(existsSync(join(cwd, "unused"))).toBe(false);
});

test("an outage changes neither the exit code nor stdout, and the next run delivers", async () => {
  const [receiver, other] = await Promise.all([
    startReceiver(() => ({ status: 503, headers: { "retry-after": "600" } })),
    startReceiver(),
  ]);
  const env = { XDG_STATE_HOME: scratch(), FAILFORM_REPORT: `${receiver.url}, ${other.url},` };
  const first = await run("failform", ["run", "--json", ...PATIENT, ...FAIL], { env });
  expect([first.exitCode, JSON.parse(first.stdout).status]).toEqual([3, "failed"]);
  expect(first.stderr).toMatch(/1 report undelivered to http.*503.*failform flush/);

  receiver.answer = () => ({});
  expect(await run("failform", ["run", ...PATIENT, "--", "true"], { env })).toMatchObject({
    exitCode: 0,
    stderr: "",
  });
  expect([receiver.taken().length, receiver.taken()]).toEqual([1, other.taken()]);
});

test("a report has the executable's release, and says when that crashed", async () => {
  const receiver = await startReceiver();
  const flags = ["run", "--report", receiver.url, ...PATIENT];
  await run("failform", [...flags, ...FAIL]);
  const cwd = scratch({ "bug.cjs": 'process.on("SIGWINCH", () => { throw new Error("a bug") })' });
  await run(
    "failform",
    [...flags, "--", "sh", "-c", "kill -WINCH $PPID; while kill -0 $PPID; do sleep 0.1; done"],
    {
      cwd,
      env: { NODE_OPTIONS: "--require ./bug.cjs", FAILFORM_RELEASE: "fleet-12" },
    },
  );
  expect(receiver.taken().map(({ release, crashed }) => [release, crashed])).toEqual([
    [expect.stringMatching(/^failform@\d+\.\d+\.\d+/), undefined],
    ["fleet-12", true],
  ]);
});

test("a success reports nothing, and makes no spool", async () => {
  const XDG_STATE_HOME = scratch();
  const result = await run("failform", ["run", "--report", await deadUrl(), "--", "true"], {
    env: { XDG_STATE_HOME },
  });
  expect(result).toMatchObject({ exitCode: 0, stderr: "" });
  expect(existsSync(join(XDG_STATE_HOME, "failform"))).toBe(false);
});

test.each(["validate", "flush"])("a bad destination is a usage error of %s", async (command) => {
  const result = await run("failform", [
    command,
    "--report",
    "out.jsonl",
    ...(command === "validate" ? ["x"] : []),
  ]);
  expect(result.exitCode).toBe(2);
  expect(result.stderr).toMatch(/"out.jsonl" is not a report destination.*hint: give file:PATH/s);
  expect(result.stderr).not.toContain("    at ");
});

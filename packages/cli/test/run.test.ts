import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { binOf, isRunning, run, scratch } from "@failform/test-support/executables";
import { execa } from "execa";
import { expect, it } from "vitest";

const failform = (args, options) => run("failform", ["run", ...args], options);

it("passes input and binary output through untouched", async () => {
  const input = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 256));
  const result = await failform(["--", "cat"], { input, encoding: "buffer", stripFinalNewline: false });
  expect(input.equals(result.stdout)).toBe(true);
  expect([result.exitCode, result.stderr.length]).toEqual([0, 0]);
});

it("passes the exit code on, and says why on stderr without a stack", async () => {
  const result = await failform([
    "--phase",
    "build",
    "sh",
    "-c",
    "echo 'error: no widget'; exit 7",
    "--json",
  ]);
  expect(result).toMatchObject({ exitCode: 7, stdout: "error: no widget" });
  expect(result.stderr).toMatch(
    /CommandFailed: "sh" exited with code 7\n {2}phase: build[\s\S]*root cause: .*no widget/,
  );
  expect(result.stderr).not.toMatch(/\x1b|^\s+at /m);
});

it.each([
  [["--timeout", "0.1", "--", "sleep", "600"], 124, "CommandTimedOut"],
  [["--silence", "100ms", "--", "sleep", "600"], 124, "CommandSilent"],
  [["--timeout", "soon", "--", "true"], 125, "InvalidUsage"],
  [["--secret-env", "NOT_SET", "--", "true"], 125, "InvalidUsage"],
  [[], 125, "InvalidUsage"],
  [["--", "/"], 126, "CommandNotExecutable"],
  [["--", ""], 127, "CommandNotFound"],
  [["--", "no-such-program"], 127, "CommandNotFound"],
  [["--", "sh", "-c", "echo noise; kill -KILL $$"], 137, "CommandKilled"],
])("with %j exits %i, and prints one JSON line", async (args, exitCode, name) => {
  const result = await failform(["--json", ...args]);
  expect(result.exitCode).toBe(exitCode);
  expect(JSON.parse(result.stdout)).toMatchObject({ status: "failed", error: { name } });
});

it("prints a success line with --json, and the command's output on stderr", async () => {
  const result = await run("failform", ["--json", "run", "--", "echo", "hello"]);
  expect(JSON.parse(result.stdout)).toMatchObject({ status: "succeeded", error: null, exitCode: 0 });
  expect(result.stderr).toBe("hello");
});

it("ends the command on SIGTERM, and exits 143", async () => {
  const child = failform(["--", "sh", "-c", "echo $$; exec sleep 600"]);
  const pid = Number(await once(child.stdout, "data"));
  child.kill("SIGTERM");
  expect(await child).toMatchObject({ exitCode: 143, stderr: expect.stringContaining("received SIGTERM") });
  expect(isRunning(pid)).toBe(false);
});

it("ends when its own reader leaves", async () => {
  const result = await execa("sh", [
    "-c",
    '"$0" "$1" run -- yes | head -n 1',
    process.execPath,
    binOf("failform"),
  ]);
  expect(result.stdout).toBe("y");
});

it("carries a failure through nested runs with each phase, in 4,096 bytes", async () => {
  const file = join(scratch(), "error.json");
  const script = `printf '{"name":"NoDisk","message":"no disk","excerpt":"%09000d"}' 0 >"$FAILFORM_ERROR_FILE"; exit 3`;
  const inner = [process.execPath, binOf("failform"), "run", "--phase", "inner", "--", "sh", "-c", script];
  const result = await failform(["--phase", "outer", "--", ...inner], { env: { FAILFORM_ERROR_FILE: file } });
  expect(result.exitCode).toBe(3);
  const written = readFileSync(file);
  expect(written.length).toBeLessThanOrEqual(4096);
  expect(JSON.parse(written)).toMatchObject({
    phase: "outer",
    cause: { phase: "inner", cause: { name: "NoDisk" } },
  });
});

it("masks named variables in the output, and secret-like ones in the failure", async () => {
  const env = { LICENCE: "licence-value", API_TOKEN: "token-value" };
  const script = 'echo "error: $LICENCE and $API_TOKEN were refused"; exit 1';
  const result = await failform(["--json", "--secret-env", "LICENCE", "--", "sh", "-c", script], { env });
  expect(result.stderr).toBe("error: *** and token-value were refused");
  expect(result.stdout).toContain("*** and *** were refused");
  expect(result.stdout).not.toContain("-value");
});

it("masks a secret-like variable before the failure is cut", async () => {
  const env = { API_TOKEN: "QZ".repeat(200) };
  const result = await failform(["--json", "--", "sh", "-c", 'echo "$0"; exit 1', env.API_TOKEN], { env });
  expect(JSON.parse(result.stdout).error.details.command).toMatch(/ \*\*\*$/);
  expect(result.stdout).not.toContain("QZ");
});

it("warns of a named secret that is only a flag's value", async () => {
  const result = await failform(["--secret-env", "PIN", "--", "true"], { env: { PIN: "1" } });
  expect(result).toMatchObject({
    exitCode: 0,
    stderr: "failform: --secret-env PIN: a flag's value, such as 1 or true, is not masked",
  });
});

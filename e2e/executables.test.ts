// What every executable does, when it is started as a user starts it.
import { once } from "node:events";
import { open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { binOf, scratch } from "@failform/test-support/executables";
import { execa } from "execa";
import { expect, test } from "vitest";

const PASS = JSON.stringify({ StartAt: "A", States: { A: { Type: "Pass", End: true } } });

function settings(files) {
  const env = { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, XDG_STATE_HOME: scratch() };
  return { cwd: scratch(files), env: { ...env, FAILFORM_REPORT: "" }, reject: false };
}

test.each([
  ["failform", ["explain", "input"]],
  ["device-agent", ["run", "job.yaml", "-c", "input"]],
  ["node-daemon", ["check", "--root", ".", "input"]],
  ["workflow-runner", ["input"]],
])("%s neither opens a debugger on SIGUSR1 nor hears a hang-up under nohup", async (name, args) => {
  const options = settings({ "job.yaml": "job_queue: lab" });
  await execa("mkfifo", ["input"], options);
  const child = execa("nohup", [binOf(name), ...args], options);
  // This resolves once the executable is reading the pipe.
  const input = await open(join(options.cwd, "input"), "w");
  child.kill("SIGUSR1");
  child.kill("SIGHUP");
  await input.writeFile("[");
  await input.close();
  const { signal, stderr } = await child;
  expect(signal).toBeUndefined();
  expect(stderr).not.toMatch(/debugger|inspector|SIGHUP/i);
});

test.each([
  ["failform", ["inbox", "--port", "0"]],
  ["release-api", ["--port", "0"]],
])("the server of %s goes on through both", async (name, args) => {
  const child = execa("nohup", [binOf(name), ...args], settings());
  const [, url] = /listening on (\S+)/.exec(await once(child.stdout, "data"));
  child.kill("SIGUSR1");
  child.kill("SIGHUP");
  const statuses = [];
  for (let round = 0; round < 3; round++) statuses.push((await fetch(`${url}/healthz`)).status);
  child.kill();
  expect(statuses).toEqual([200, 200, 200]);
  expect(await child).toMatchObject({
    exitCode: 0,
    stderr: expect.not.stringMatching(/debugger|inspector/i),
  });
});

test.each([
  ['"$0" --json pass.json >/dev/full', /no space left on device/],
  // The limit lets the only write succeed in part, as a disk does when it fills.
  [`ulimit -f 1; "$0" --json pass.json '{"a": "${"a".repeat(3000)}"}' >cut`, /file too large/],
])("a result that cannot be written is a failure", async (script, cause) => {
  const result = await execa("sh", ["-c", script, binOf("workflow-runner")], settings({ "pass.json": PASS }));
  expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("OutputFailed") });
  expect(result.stderr).toMatch(cause);
});

test("a reader that has left is none", async () => {
  const child = execa(binOf("workflow-runner"), ["--json", "pass.json"], settings({ "pass.json": PASS }));
  child.stdout.destroy();
  expect(await child).toMatchObject({ exitCode: 0, stderr: expect.not.stringContaining("OutputFailed") });
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { binOf, run, scratch } from "@failform/test-support/executables";
import { logOf } from "@failform/test-support/testflinger";
import { execa } from "execa";
import { expect, test } from "vitest";
import { completed, openLab, runJob, startJob } from "./support/lab.js";

const test_data = { test_cmds: "true", test_password: "opensesame", secrets: { WORD: "hunter2" } };
const test_command = "ls -l testflinger.json; grep -c hunter2 testflinger.json";

test("only the agent's user can read a served job", async () => {
  const lab = await openLab({ test_command });
  const job = lab.server.submit({ test_data });
  lab.start();
  expect(logOf(await completed(job), "test")).toMatch(/^-rw-------.*\n1$/m);
});

test("the folder that `run` leaves has the job without its secrets", async () => {
  const { log, folder } = await runJob({ test_command }, { test_data });
  expect(log).toMatch(/^-rw-------.*\n1$/m);
  expect(JSON.parse(readFileSync(join(folder, "testflinger.json"), "utf8")).test_data).toEqual({
    test_cmds: "true",
  });
});

test("a relative execution_basedir means the same folder to a command", async () => {
  const { status } = await startJob({ test_command: 'test "$execution_basedir" -ef ..' }, { test_data });
  expect(status).toBe("succeeded");
});

function filesFor(execution_basedir) {
  const folder = scratch();
  const config = {
    agent_id: "dut-1",
    server_address: "127.0.0.1:9",
    job_queues: ["lab"],
    execution_basedir,
    logging_basedir: folder,
    results_basedir: folder,
  };
  const files = scratch({ "agent.json": JSON.stringify(config), "job.json": '{"job_queue": "lab"}' });
  const flags = ["-c", join(files, "agent.json")];
  return { serve: flags, run: ["run", join(files, "job.json"), ...flags] };
}

test.each(["serve", "run"])("%s refuses a relative folder when its own was deleted", async (command) => {
  const agent = [process.execPath, binOf("device-agent"), ...filesFor("jobs/run")[command]];
  const options = { cwd: scratch(), reject: false, timeout: 50_000, killSignal: "SIGKILL" };
  const { exitCode, stderr } = await execa(
    "sh",
    ["-c", 'rmdir "$PWD" && exec "$@"', "sh", ...agent],
    options,
  );
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/execution_basedir.* is relative to the working folder, which has been deleted/);
});

// Like a deleted folder, /proc exists and answers ENOENT to mkdir.
test.each([
  ["serve", "FolderUnusable"],
  ["run", "JobFolderFailed"],
])("%s fails as %s where a folder can never be made", async (command, name) => {
  const args = [...filesFor("/proc/failform/run")[command], "--json"];
  const { stdout } = await run("device-agent", args, { timeout: 50_000, killSignal: "SIGKILL" });
  expect(JSON.parse(stdout).error).toMatchObject({ name, cause: { code: "ENOENT" } });
});

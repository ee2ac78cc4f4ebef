import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run, scratch } from "@failform/test-support/executables";
import { expect, test } from "vitest";
import { fromPhase } from "../src/failures/from-phase.js";
import { localConfigSchema } from "../src/input/config.js";
import { jobFileSchema } from "../src/input/job.js";
import { readJobDocument } from "../src/input/job-file.js";
import { limitsOf } from "../src/phases.js";

const AGENT = `
agent_id: 007
location: 12.10
identifier: no
job_queues: [22.10]
execution_basedir: run
test_command: echo "$agent_id $location $identifier $PIN" > seen; cp testflinger.json handed
`;

const JOB = `
job_queue: 22.10
global_timeout: 1_000
provision_data:
  <<: &image {distro: 22.10, kernel: 6, ephemeral: no}
  own: {release: 3.10, serial: 12345678901234567890, count: 3, fast: yes, mode: 0644, 1.10: a, 1.1: b}
  jobs:
    - {job_queue: 1, output_timeout: 0x10, provision_data: *image, test_data: {test_password: 0123}}
test_data:
  test_cmds: [true]
  secrets: {PIN: 0123, AGREED: no}
`;

test("text reaches the commands as it was typed, and numbers and flags as what they are", async () => {
  const cwd = scratch({ "agent.yaml": AGENT, "job.yaml": JOB });
  const { stdout } = await run("device-agent", ["run", "job.yaml", "-c", "agent.yaml", "--json"], { cwd });
  const read = (name) => readFileSync(join(JSON.parse(stdout).folder, name), "utf8");
  const image = { distro: "22.10", kernel: "6", ephemeral: false };
  expect(read("seen")).toBe("007 12.10 no 0123\n");
  expect(JSON.parse(read("handed"))).toMatchObject({
    job_queue: "22.10",
    global_timeout: 1000,
    provision_data: {
      ...image,
      own: { release: "3.10", serial: "12345678901234567890", count: 3, fast: true, mode: 420, "1.10": "a" },
      jobs: [
        { job_queue: "1", output_timeout: 16, provision_data: image, test_data: { test_password: "0123" } },
      ],
    },
    test_data: { test_cmds: ["true"], secrets: { PIN: "0123", AGREED: "no" } },
  });
});

test.each([
  ["job.yaml", "{net: {version: 2, local: false, name: 1}}", { net: { version: 2, local: false, name: 1 } }],
  ["job.yaml", "{boot_delay: 0.50, robot_tasks: [1, no]}", { boot_delay: 0.5, robot_tasks: ["1", "no"] }],
  ["job.json", '{"ratio": 1.0, "step": 1e-05, "distro": 22.10}', { ratio: 1, step: 1e-5, distro: "22.10" }],
  ["job.json", '{"serial": 12345678901234567890}', { serial: "12345678901234567890" }],
])("in %s, a connector gets what is meant by %s", async (file, options, provision_data) => {
  const folder = scratch({ [file]: `{"provision_data": ${options}}` });
  expect((await readJobDocument(join(folder, file))).value).toEqual({ provision_data });
});

test.each([
  [{ global_timeout: 0 }, "CommandTimedOut", expect.stringContaining("a global_timeout of 0")],
  [{ output_timeout: 0 }, "CommandSilent", expect.stringContaining("an output_timeout of 0")],
  [{ global_timeout: 10 }, "CommandTimedOut", undefined],
])("a phase that runs out of time under %o says so if a 0 did it", (job, name, hint) => {
  const limits = limitsOf("test", job, localConfigSchema.parse({ agent_id: "a" }));
  const { error } = fromPhase({
    phase: "test",
    command: "true",
    limits,
    result: { error: { name, message: "late" } },
  });
  expect(error.hint).toEqual(hint);
});

test("a timeout of 0 is the 10 seconds that Testflinger's agent makes of it", () => {
  const zero = { global_timeout: 0, output_timeout: 0 };
  const config = (fields) => localConfigSchema.parse({ agent_id: "a", ...fields });
  const job = (fields) => jobFileSchema.parse({ job_queue: "a", allocation_timeout: 0, ...fields });
  expect(limitsOf("test", job(zero), config())).toMatchObject({ total: 10, silence: 10 });
  expect(limitsOf("test", job(), config(zero))).toMatchObject({ total: 10, silence: 10 });
  expect(limitsOf("cleanup", job(), config(zero)).total).toBe(10);
  expect(limitsOf("test", job({ global_timeout: "60" }), config()).total).toBe(60);
  expect(config({ polling_interval: 0 }).polling_interval).toBe(1);
});

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { envelopeSchema } from "@failform/error-envelope/schema";
import { root, run, scratch } from "@failform/test-support/executables";
import { describe, expect, test } from "vitest";
import {
  detailOf,
  EVERY_SECTION,
  GATE,
  isRunning,
  namesOf,
  raises,
  runJob,
  startJob,
  until,
} from "./support/lab.js";

const read = (...path) => readFileSync(join(...path), "utf8");

test("the example stops at its provision command, cleans up, and keeps the connector's words", async () => {
  const args = [
    "run",
    "examples/device-agent/job.yaml",
    "--config",
    "examples/device-agent/agent.yaml",
    "--json",
  ];
  const { stdout, exitCode } = await run("device-agent", args, { cwd: root, env: { TMPDIR: scratch() } });
  const { status, error, phases, events, folder } = JSON.parse(stdout);
  expect([status, exitCode, phases]).toEqual(["failed", 1, { provision: 1, cleanup: 0 }]);
  expect(envelopeSchema.parse(error)).toMatchObject({
    name: "ProvisioningError",
    message: "Cannot deploy rpi4-01",
    phase: "provision",
    fault: "user",
    cause: {
      name: "MaasError",
      message: expect.stringContaining("'jammy-sever' is not a valid distro_series"),
    },
  });
  expect(namesOf(events).join(" ")).toBe(
    "job_start setup_start setup_success provision_start provision_fail cleanup_start cleanup_success job_end",
  );
  expect(detailOf(events, "job_end")).toBe("provision_fail");
  expect(JSON.parse(read(folder, "artifacts/failure.json"))).toEqual(error);
  expect(read(folder, "provision.log")).toMatch(
    /^\*+\n\* Starting testflinger provision phase on rpi4-01 \*\n\*+\n/,
  );
  expect(read(folder, "provision.log")).toContain(
    `\nThe provision phase failed: ${detailOf(events, "provision_fail")}\n`,
  );
});

test("a phase runs only with a command and a section that is not skipped", async () => {
  const commands = ["setup", "provision", "firmware_update", "test", "reserve"].map((phase) => [
    `${phase}_command`,
    "true",
  ]);
  const job = {
    provision_data: { skip: true },
    firmware_update_data: {},
    test_data: { test_cmds: "x" },
    allocate_data: { allocate: true },
  };
  const { status, error, phases, events, exitCode } = await startJob(Object.fromEntries(commands), job);
  expect([status, error, exitCode, phases]).toEqual(["succeeded", null, 0, { setup: 0, test: 0 }]);
  expect(namesOf(events)).toContain("allocate_success");
  expect(detailOf(events, "job_end")).toBe("normal_exit");
});

test("a failed test fails the job, later phases still run, and a failed cleanup goes beside it", async () => {
  const { error, phases, events } = await runJob(
    {
      test_command: "echo 'fatal: bad widget'; exit 3",
      reserve_command: "true",
      cleanup_command: raises("cleanup", "OSError", "busy"),
    },
    { ...EVERY_SECTION, reserve_data: { timeout: "1h 30min" } },
  );
  expect(phases).toEqual({ test: 3, reserve: 0, cleanup: 1 });
  expect(error).toMatchObject({
    name: "TestFailed",
    phase: "test",
    fault: "user",
    cause: { message: expect.stringContaining("bad widget") },
  });
  expect(error.suppressed).toMatchObject([
    { name: "OSError", message: "busy", phase: "cleanup", fault: "infrastructure" },
  ]);
  expect(detailOf(events, "job_end")).toBe("normal_exit");
});

test("a test command that does not exist is the lab's fault, and a program that the job lacks is not", async () => {
  const faultOf = async (test_command) => (await runJob({ test_command }, EVERY_SECTION)).error.fault;
  expect([await faultOf("tf-tset"), await faultOf("sh -c tf-tset")]).toEqual(["infrastructure", "user"]);
  expect(await faultOf("/dev/null")).toBe("infrastructure");
});

test("a folder that has the job's name already is left alone", async () => {
  const { folder, lab } = await runJob(
    { setup_command: "test ! -e notes" },
    { job_id: "work" },
    { files: { "run/work/notes": "mine" } },
  );
  expect([read(lab, "run/work/notes"), read(folder, "setup.log")]).toEqual([
    "mine",
    expect.not.stringContaining("failed"),
  ]);
});

test("a failed cleanup stands alone when nothing else failed", async () => {
  const { error, exitCode } = await startJob({ cleanup_command: "kill -TERM $$" }, {});
  expect([exitCode, error]).toMatchObject([
    1,
    { name: "CleanupFailed", phase: "cleanup", details: { signal: "SIGTERM" } },
  ]);
});

describe("a connector's error file", () => {
  const provision = async (command) => {
    const { error, events } = await runJob({ provision_command: command }, EVERY_SECTION);
    return { error, detail: detailOf(events, "provision_fail") };
  };

  test("gives an event of 300 characters that keeps the cause", async () => {
    const { detail } = await provision(
      raises("provision", "ProvisioningError", "long ".repeat(400), "OSError('card is locked')"),
    );
    expect(detail).toMatch(/^ProvisioningError: long .* caused by OSError: card is locked$/);
    expect(detail.length).toBeLessThanOrEqual(300);
  });

  test("keeps no part of a secret, wherever its message is cut", async () => {
    const job = { ...EVERY_SECTION, test_data: { secrets: { KEY: "zqxjzqxjzqxj" } } };
    const provision_command = raises(
      "provision",
      "OSError",
      `bad password="a b" in ${"zqxjzqxjzqxj ".repeat(900)}`,
      "KeyError('x')",
    );
    const { error } = await runJob({ provision_command }, job);
    expect(error).toMatchObject({ name: "OSError", cause: { name: "KeyError" } });
    expect(JSON.stringify(error)).not.toMatch(/zq|xj/);
  });

  test("with a null cause names no cause", async () => {
    const { error, detail } = await provision(raises("provision", "ProvisioningError", "No boot"));
    expect([error.cause, error.fault, detail]).toEqual([
      null,
      "infrastructure",
      "ProvisioningError: No boot",
    ]);
  });

  test("with an empty message still leads to the cause, or to a guess from the output", async () => {
    const caused = await provision(
      raises("provision", "ProvisioningError", "", "MaasStorageError('no disk')"),
    );
    expect(caused.detail).toBe("ProvisioningError caused by MaasStorageError: no disk");
    const bare = await provision(
      `echo 'error: card is locked'; ${raises("provision", "ProvisioningError", "")}`,
    );
    expect(bare.detail).toMatch(/^ProvisioningError; possible root cause: .*card is locked$/);
  });

  test.each(["UTF-8", "UTF-16LE"])("in %s with a byte order mark is read", async (encoding) => {
    const info = { exception_name: "ProvisioningError", exception_message: "No boot é" };
    const entry = `\uFEFF${JSON.stringify({ provision_exception_info: info })}`;
    const { error } = await provision(
      `printf %s '${entry}' | iconv -f UTF-8 -t ${encoding} >> device-connector-error.json; exit 1`,
    );
    expect(error).toMatchObject({ name: "ProvisioningError", message: "No boot é" });
  });

  test("that is half written gives what it has", async () => {
    const half =
      '{"provision_exception_info": {"exception_name": "ProvisioningError", "exception_message": "No bo';
    const { error } = await provision(`printf %s '${half}' >> device-connector-error.json; exit 1`);
    expect(error).toMatchObject({ name: "ProvisioningError", message: expect.stringContaining("No bo") });
  });

  test.each([
    ["stays empty", "true"],
    ["holds no entry", "echo 'error: not an entry' > device-connector-error.json"],
    ["has become a pipe", "rm device-connector-error.json; mkfifo device-connector-error.json"],
  ])("that %s leaves the output to explain the failure", async (_, command) => {
    const { error } = await provision(
      `${command}; echo 'ubuntu@dut: Permission denied (publickey).'; exit 1`,
    );
    expect(error).toMatchObject({
      name: "ProvisionFailed",
      fault: "infrastructure",
      cause: { name: "SshAuthenticationFailed", fault: "infrastructure" },
    });
  });

  test("is read phase by phase, and never decides that a phase failed", async () => {
    const { error, phases } = await runJob(
      {
        provision_command: raises("provision", "Ignored", "exit 0", null, 0),
        test_command: raises("runtest", "KeyError", "'test_cmds'"),
        cleanup_command: "exit 1",
      },
      EVERY_SECTION,
    );
    expect(phases).toEqual({ provision: 0, test: 1, cleanup: 1 });
    expect(error).toMatchObject({
      name: "KeyError",
      phase: "test",
      fault: "internal",
      suppressed: [{ name: "CleanupFailed" }],
    });
  });

  test("names the failure, while FAILFORM_ERROR_FILE supplies its cause", async () => {
    const report = `echo '{"name": "RelayStuck", "message": "relay 4 is stuck"}' > "$FAILFORM_ERROR_FILE"`;
    const { error } = await provision(`${report}; ${raises("provision", "ProvisioningError", "No power")}`);
    expect(error).toMatchObject({ name: "ProvisioningError", cause: { name: "RelayStuck" } });
  });
});

describe("a phase that is stopped", () => {
  const hang = 'sleep 600 & echo $! > "$LAB/child"; wait';

  test("by the global timeout loses every process, and the job's limit spares cleanup", async () => {
    const result = await runJob(
      { provision_command: hang, cleanup_command: "sleep 1.2" },
      { ...EVERY_SECTION, global_timeout: 1 },
    );
    expect(result.phases).toEqual({ provision: 247, cleanup: 0 });
    expect(result.error).toMatchObject({ name: "GlobalTimeout", phase: "provision", fault: "user" });
    expect(namesOf(result.events).slice(4, 6)).toEqual(["global_timeout", "provision_fail"]);
    expect(detailOf(result.events, "global_timeout")).toBe("ERROR: Global timeout reached! (1s)");
    expect(isRunning(read(result.lab, "child"))).toBe(false);
  });

  test("by the lab's timeout is the lab's fault, in cleanup too, but never in reserve", async () => {
    const settings = { global_timeout: 0.3, reserve_command: "sleep 0.6", cleanup_command: hang };
    const { error, phases } = await runJob(settings, { reserve_data: { timeout: 1 } });
    expect([phases, error.name, error.fault]).toEqual([
      { reserve: 0, cleanup: 247 },
      "GlobalTimeout",
      "infrastructure",
    ]);
  });

  test("by silence can only be the test", async () => {
    const settings = { output_timeout: 0.3, provision_command: "sleep 0.6", test_command: hang };
    const { error, phases, events } = await runJob(settings, { ...EVERY_SECTION, output_timeout: 900 });
    expect([phases, error.name]).toEqual([{ provision: 0, test: 247 }, "OutputTimeout"]);
    expect(detailOf(events, "output_timeout")).toBe("ERROR: Output timeout reached! (0.3s)");
  });

  test("by a signal is cancelled, and cleanup still runs to its end", async () => {
    const running = startJob(
      { test_command: GATE, reserve_command: "true", cleanup_command: "sleep 0.2" },
      { ...EVERY_SECTION, reserve_data: { timeout: 1 } },
    );
    await until(() => expect(running.has("waiting")).toBe(true));
    running.child.kill("SIGTERM");
    const { error, phases } = await running;
    expect([phases, error.name, error.phase, error.suppressed]).toEqual([
      { test: 247, cleanup: 0 },
      "JobCancelled",
      "test",
      undefined,
    ]);
  });
});

test("secrets reach only the test, and are masked wherever they come out", async () => {
  const secret = "hunter2 $(touch x)";
  const mask = `**${createHash("sha256").update(secret).digest("hex").slice(0, 6)}**`;
  const { log, error, events } = await runJob(
    {
      provision_command: 'echo "[$WORD]"; cat testflinger.json',
      test_command: 'echo "error: $WORD on $agent_id"; exit 1',
    },
    { ...EVERY_SECTION, test_data: { secrets: { WORD: secret, agent_id: "elsewhere" } } },
  );
  expect(log).toContain("[]");
  expect(log).toContain(`error: ${mask} on dut-1`);
  expect(JSON.stringify([log, error, events])).not.toContain("hunter2");
});

test("attachments are copied from beside the job file, and do not make a phase run", async () => {
  const { phases } = await runJob(
    {
      provision_command: "false",
      test_command: "grep hello attachments/provision/a.txt attachments/test/in/b.txt",
    },
    {
      provision_data: { attachments: [{ local: "a.txt" }] },
      test_data: { test_cmds: "x", attachments: [{ local: "a.txt", agent: "in/b.txt" }] },
    },
    { files: { "a.txt": "hello" } },
  );
  expect(phases).toEqual({ test: 0 });
});

test("an attachment that cannot be copied fails the setup, as the lab's fault", async () => {
  const attachments = [
    { local: "a.txt", agent: "a" },
    { local: "a.txt", agent: "a/b" },
  ];
  const { error } = await runJob({}, { test_data: { attachments } }, { files: { "a.txt": "hello" } });
  expect(error).toMatchObject({ name: "AttachmentsUnavailable", phase: "setup", fault: "infrastructure" });
});

test("a job that removes its own folder keeps its outcome, and cleanup gets its files back", async () => {
  const { error, phases, folder } = await runJob(
    {
      test_command: 'rm -rf "$PWD"; exit 4',
      cleanup_command: "test -s testflinger.json -a -f device-connector-error.json",
    },
    EVERY_SECTION,
  );
  expect(phases).toEqual({ test: 4, cleanup: 0 });
  expect(JSON.parse(read(folder, "artifacts/failure.json"))).toEqual(error);
});

test.each([
  [
    "agent_id: a\nprovison_command: x",
    "job_queue: q",
    "agent.yaml:2:1: provison_command: is not a known field",
  ],
  ["agent_id: a", "job_queue: q\njob_id: ../up", "job.yaml:2:1: job_id: must be letters"],
  [
    "agent_id: a",
    "job_queue: q\nreserve_data:\n  timeout: soon",
    "job.yaml:3:3: reserve_data.timeout: must be seconds",
  ],
  [
    "agent_id: a",
    "job_queue: q\ntest_data:\n  secrets: {LD_PRELOAD: x}",
    "test_data.secrets.LD_PRELOAD: cannot be the name",
  ],
  [
    "agent_id: a",
    "job_queue: q\ntest_data:\n  attachments: [{local: job.yaml, agent: ../../x}]",
    "attachments[0].agent: must stay inside",
  ],
])("bad input is refused by file, line and field (%#)", async (config, job, message) => {
  const cwd = scratch({ "agent.yaml": config, "job.yaml": job });
  const { stderr, exitCode } = await run("device-agent", ["run", "job.yaml", "-c", "agent.yaml"], { cwd });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "@failform/cli-kit";
import { render } from "@failform/error-envelope";
import { root, run, scratch } from "@failform/test-support/executables";
import { describe, expect, test, vi } from "vitest";
import { readJobs } from "../src/command/arguments.js";
import { runFiles } from "../src/command/run.js";
import { StatusRows } from "../src/command/status-rows.js";
import { machine, only, task } from "./workflows.js";

const pass = only({ Type: "Pass" });

function cli(args, files = {}, options = {}) {
  const texts = Object.entries({ "pass.json": pass, ...files }).map(([name, content]) => [
    name,
    typeof content === "string" ? content : JSON.stringify(content),
  ]);
  const cwd = scratch(Object.fromEntries(texts));
  return Object.assign(run("workflow-runner", args, { cwd, ...options }), { folder: cwd });
}

/** What the command throws before it starts anything. Its name decides the exit code. */
async function refusalOf(words, flags) {
  const error = await runFiles(words, flags, {}).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  return error.toJSON();
}

const jsonLines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("the example keeps the Task's failure as the cause", async () => {
  const { exitCode, stdout } = await run(
    "workflow-runner",
    ["examples/workflow-runner/workflow.json", "--allow-exec", "--json"],
    { cwd: root },
  );
  expect(exitCode).toBe(1);
  expect(jsonLines(stdout)).toMatchObject([
    {
      status: "failed",
      workflow: "workflow",
      error: {
        name: "ReleaseAbandoned",
        phase: "Abandon",
        cause: { name: "NotesUnreadable", phase: "Publish" },
      },
    },
  ]);
});

test("--input-file takes JSON or YAML for every file, and more than an argument can hold", async () => {
  const input = { notes: "x".repeat(200_000) };
  const files = ["pass.json", "pass.json"];
  const { stdout } = await cli(
    [...files, "--input-file", "-", "--json"],
    {},
    { input: JSON.stringify(input) },
  );
  expect(jsonLines(stdout).map(({ output }) => output)).toEqual([input, input]);
  const folder = scratch({ "in.json": JSON.stringify(input), "in.yaml": `notes: ${input.notes}\n` });
  for (const name of ["in.json", "in.yaml"]) {
    const jobs = await readJobs(files, { inputFile: join(folder, name) });
    expect(jobs.map((job) => job.input)).toEqual([input, input]);
  }
});

describe("Floe's command line", () => {
  test("ends with Floe's line, whose data is not masked by patterns", async () => {
    const args = [
      "my.flow.json",
      '{"token":"data"}',
      "-c",
      '{"Execution":{"Id":"run-1"}}',
      "-u",
      "-o",
      "namespace=a",
      "verify_ssl=false",
    ];
    const { exitCode, stdout, stderr } = await cli(args, { "my.flow.json": pass });
    expect([exitCode, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(
      /^I, \[[\dT:.-]{26} #\d+\] {2}INFO -- : \[run-1\] my \(success\) - output: \{"token":"data"\}$/,
    );
  });

  test("a failure has its line on stdout, and its envelope on stderr", async () => {
    const { exitCode, stdout, stderr } = await cli(["-w", "f.json"], {
      "f.json": machine({ Stop: { Type: "Fail", Error: "A", Cause: "b" } }),
    });
    expect(exitCode).toBe(1);
    expect(stdout).toContain('f (failure) - output: {"Error":"A","Cause":"b"}');
    expect(stderr).toContain("A: b");
  });

  test.each([
    [
      ["pass.json", "1", "pass.json", "2", "pass.json", '{"a": 1, /* as Floe allows */ "b": 2}'],
      [1, 2, { a: 1, b: 2 }],
    ],
    [
      ["pass.json", "pass.json", "-i", "3"],
      [3, 3],
    ],
  ])("%j runs each", async (args, outputs) => {
    expect(jsonLines((await cli([...args, "--json"])).stdout).map(({ output }) => output)).toEqual(outputs);
  });

  test.each([
    [[], 255, "a workflow file is required"],
    [["pass.json", "-r", "lxc"], 255, "docker, podman, kubernetes"],
    [["pass.json", "pass.json"], 1, '"$(cat pass.json)"'],
    [["-", "-d", "pass.json", "--history", "./pass.json"], 1, "would overwrite"],
    [["-", "--input-file", "pass.json", "--history", "pass.json"], 1, "would overwrite"],
    [["pass.json", "--input-file", "pass.json", "-i", "1"], 255, "cannot be used with"],
    [["missing.json"], 1, "cannot read missing.json"],
    [["pass.json", "--history", "pass.json"], 1, "would overwrite"],
  ])("%j exits %i", async (args, code, words) => {
    const { exitCode, stdout, stderr } = await cli(args, {}, { input: JSON.stringify(pass) });
    expect([exitCode, stdout]).toEqual([code, ""]);
    expect(stderr).toContain(words);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test.each([[["-e", "-"]], [["-d", "credentials.yaml"]]])(
    "credentials from %j are used, and printed nowhere",
    async (args) => {
      const definition = machine({
        Say: task("floe://log", {
          Parameters: { Level: "warn", "Message.$": "States.Format('pin {}', $$.Credentials.pin)" },
          Next: "Keep",
        }),
        Keep: { Type: "Pass", InputPath: "$$.Credentials", End: true },
      });
      const child = cli(
        ["f.json", "--history", "h", ...args],
        { "f.json": definition, "credentials.yaml": "pin: swordfish" },
        { input: '{"pin":"swordfish"}' },
      );
      const { stdout, stderr } = await child;
      expect(stdout).toContain('output: {"pin":"***"}');
      expect(stderr).toMatch(/^W, .* WARN -- : \[.*\] pin \*\*\*$/);
      expect(readFileSync(join(child.folder, "h"), "utf8")).not.toContain("swordfish");
    },
  );
});

test("a mistyped flag's value is not quoted back", async () => {
  const { stderr } = await cli(["pass.json", `--credential={"pin":"sword'fish"}`]);
  expect(stderr).toContain("unknown option '--credential'");
  expect(stderr).not.toMatch(/sword|fish/);
});

test.each([
  [["a", "{}", "b"], {}, "InvalidUsage", "each FILE needs its INPUT"],
  [["b"], { workflow: "a" }, "InvalidUsage", "not both"],
  [[], { containerRunnerOptions: ["a=b", "pass.json"] }, "InvalidUsage", "put FILE before it"],
  [['{"a":1}', "pass.json"], {}, "InvalidUsage", "FILE comes before its INPUT"],
  [["pass.json", ""], {}, "InvalidInput", "the input of pass.json is empty"],
  [["pass.json"], { inputFile: "missing.json" }, "InvalidInput", "cannot read missing.json"],
  [["pass.json", '{"a": }'], {}, "InvalidInput", "the input of pass.json:1:7"],
  [["pass.json"], { credentials: "[]" }, "InvalidInput", "--credentials must be a JSON object"],
])("%j with %j is %s", async (words, flags, name, text) => {
  const error = await refusalOf(words, flags);
  expect(error.name).toBe(name);
  expect(render(error)).toContain(text);
});

test.each(["*", "!", "|", ">"])(
  "a credentials file whose value starts with %s is not quoted back",
  async (mark) => {
    const credentialsFile = join(scratch({ "c.yaml": `pin: ${mark}swordfish` }), "c.yaml");
    const error = await refusalOf(["pass.json"], { credentialsFile });
    expect(error).toMatchObject({
      name: "InvalidInput",
      message: expect.stringMatching(/c\.yaml:1:\d+: not valid YAML/),
    });
    expect(JSON.stringify(error)).not.toContain("wordfish");
  },
);

test("a network that would be ignored is a warning", async () => {
  expect((await cli(["pass.json", "-o", "network=none"])).stderr).toContain(
    "warning: network=none is ignored",
  );
});

describe("--validate", () => {
  const yaml = "StartAt: Frist\nStates:\n  First:\n    Type: Pass\n    Reslut: 1\n    End: true\n";

  test("lists every problem with its place and the near name", async () => {
    const { exitCode, stdout, stderr } = await cli(["--validate", "f.yaml", "pass.json"], { "f.yaml": yaml });
    expect([exitCode, stdout]).toEqual([1, "pass.json is valid"]);
    expect(stderr.split("\n")).toEqual([
      'f.yaml:1:1: StartAt: there is no state "Frist"; did you mean "First"?',
      'f.yaml:5:5: States.First.Reslut: is not a known field here; did you mean "Result"?',
    ]);
  });

  test("lists more problems than an envelope holds", async () => {
    const fields = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`Field${index}`, 1]));
    const [{ error, problems }] = jsonLines(
      (await cli(["--validate", "f.json", "--json"], { "f.json": { ...pass, ...fields } })).stdout,
    );
    expect([error.name, problems.length]).toEqual(["InvalidWorkflow", 300]);
  });

  test.each([yaml, "a: [1"])("a run with a bad definition starts no workflow", async (text) => {
    const { stdout } = await cli(["pass.json", "f.yaml", "-i", "{}", "--json"], { "f.yaml": text });
    expect(jsonLines(stdout)).toMatchObject([
      { status: "failed", error: { name: "InvalidWorkflow", phase: "validate", retryable: false } },
    ]);
  });
});

test("--validate takes the shapes of Floe's examples, which then run without a warning", async () => {
  const step = (fields) => only({ Type: "Wait", Seconds: "0", ...fields }, {}, "Step");
  const Retry = [{ ErrorEquals: ["States.ALL"], IntervalSeconds: "3", MaxAttempts: "2", BackoffRate: "1.5" }];
  const files = {
    "f.json": machine({
      Step: task("floe://log", {
        Parameters: { Message: "hi", Level: "DEBUG" },
        Secrets: ["vmdb:1"],
        TimeoutSeconds: "50",
        Retry,
        Next: "Each",
      }),
      Each: { Type: "Map", MaxConcurrency: "2", ItemProcessor: step(), Next: "Both" },
      Both: { Type: "Parallel", Branches: [step(), step({ OutputPath: "$[0]" })], End: true },
    }),
  };
  expect(await cli(["--validate", "f.json"], files)).toMatchObject({ exitCode: 0, stderr: "" });
  const child = cli(["f.json", "[7]", "--json", "--history", "h"], files);
  const { stdout, stderr } = await child;
  expect([JSON.parse(stdout).output, stderr]).toEqual([[[7], 7], ""]);

  const events = jsonLines(readFileSync(join(child.folder, "h"), "utf8"));
  const steps = events.filter(({ type, state }) => type === "StateEntered" && state === "Step");
  expect(steps.map(({ path, branch }) => [path, branch])).toEqual([
    ["Step", undefined],
    ["Each[0]/Step", "States.Each.ItemProcessor"],
    ["Both[0]/Step", "States.Both.Branches[0]"],
    ["Both[1]/Step", "States.Both.Branches[1]"],
  ]);
  const display = new StatusRows();
  for (const event of steps) display.note(event, "");
  expect(display.render({ columns: 70, rows: 10, color: false })).toHaveLength(4);
});

test("--validate names what cannot run here and what may be meant otherwise, in a valid file", async () => {
  const yaml = `StartAt: A
States:
  A: { Type: Pass, InputPath: "$.vms[?(@.on)]", Next: B }
  B: { Type: Task, Resource: "manageiq://api", Next: C }
  C: { Type: Task, Resource: "floe://htpp", Parameters: {}, Next: D }
  D: { Type: Task, Resource: "exec://true", Parameters: {}, Secrets: { a: b }, End: true }
`;
  const { exitCode, stdout, stderr } = await cli(["--validate", "f.yaml"], { "f.yaml": yaml });
  expect([exitCode, stdout]).toEqual([0, "f.yaml is valid, but needs what this runner lacks"]);
  expect(stderr.split("\n")).toEqual(
    [
      "3:20: States.A.InputPath: with one match, $.vms[?(@.on)] gives a list",
      '4:20: States.B.Resource: nothing here can run "manageiq://api"',
      '5:20: States.C.Resource: there is no built-in resource floe://htpp; did you mean "floe://http"?',
      "6:20: States.D.Resource: exec:// would run a program",
      "6:61: States.D.Secrets: is ignored, as in Floe",
    ].map((words) => expect.stringContaining(`warning: f.yaml:${words}`)),
  );
  const json = await cli(["--validate", "f.yaml", "--json", "--allow-exec"], { "f.yaml": yaml });
  const { problems, warnings } = JSON.parse(json.stdout);
  expect([problems, warnings.map(({ line }) => line)]).toEqual([[], [3, 4, 5, 6]]);
});

test("results come in argument order, and a failure is reported while an earlier workflow still runs", async () => {
  const files = {
    "slow.json": only(task("exec://sh -c 'until grep -qs Broken reports.jsonl; do sleep 0.05; done'")),
    "quick.json": machine({ Stop: { Type: "Fail", Error: "Broken" } }),
  };
  const args = ["slow.json", "quick.json", "pass.json", "-i", "{}", "--allow-exec", "--task-timeout", "50s"];
  const child = cli([...args, "--json", "--report", "file:reports.jsonl"], files);
  const { exitCode, stdout } = await child;
  expect(exitCode).toBe(1);
  expect(jsonLines(stdout).map(({ workflow, status }) => `${workflow} ${status}`)).toEqual([
    "slow succeeded",
    "quick failed",
    "pass succeeded",
  ]);
  expect(jsonLines(readFileSync(join(child.folder, "reports.jsonl"), "utf8"))).toHaveLength(1);
});

test("--history writes each event as a line", async () => {
  const child = cli(["pass.json", "7", "--history", "history.jsonl"]);
  await child;
  expect(jsonLines(readFileSync(join(child.folder, "history.jsonl"), "utf8"))).toMatchObject([
    {
      version: 1,
      type: "ExecutionStarted",
      input: 7,
      time: expect.stringMatching(/Z$/),
      executionId: expect.any(String),
    },
    { type: "StateEntered", state: "Only", path: "Only", input: 7 },
    { type: "StateSucceeded", state: "Only", output: 7 },
    { type: "ExecutionSucceeded", output: 7 },
  ]);
});

test("--no-payload-limit and --task-timeout reach the run", async () => {
  const files = {
    "big.json": only({ Type: "Pass", Result: "x".repeat(300_000) }),
    "slow.json": only(task("exec://sleep 600")),
  };
  const args = ["big.json", "slow.json", "-i", "{}", "--allow-exec", "--task-timeout", "200ms"];
  expect((await cli(args, files)).stdout.split("\n")).toEqual([
    expect.stringContaining("States.DataLimitExceeded"),
    expect.stringContaining("within 0.2 s"),
  ]);
  expect((await cli(["big.json", "--no-payload-limit"], files)).exitCode).toBe(0);
});

test.each(["SIGINT", "SIGTERM"])("an endless loop obeys %s", async (signal) => {
  const child = cli(["loop.json", "--json"], {
    "loop.json": machine({ Again: { Type: "Pass", Next: "Again" } }),
  });
  let warnings = "";
  child.stderr.on("data", (chunk) => {
    warnings += chunk;
  });
  await vi.waitFor(() => expect(warnings).toContain("has no state that ends the run"), 50_000);
  process.kill(child.pid, signal);
  const { exitCode, stdout } = await child;
  expect(exitCode).toBe(1);
  expect(JSON.parse(stdout).error).toMatchObject({
    name: "Interrupted",
    message: `received ${signal}`,
    phase: "Again",
  });
});

test("the live display has a row for each state, and fits the screen", () => {
  const display = new StatusRows();
  const note = (type, state, path, more) => display.note({ type, state, path, ...more }, "");
  note("StateEntered", "Each", "Each");
  for (let item = 0; item < 50; item++) note("StateEntered", "Build\x1b[2J", `Each[${item}]/Build`);
  note("StateSucceeded", "Build\x1b[2J", "Each[0]/Build");
  note("TaskWaiting", "Build\x1b[2J", "Each[1]/Build", { message: "pull QPS exceeded, ".repeat(9) });
  const lines = display.render({ columns: 70, rows: 10, color: false });
  expect(lines).toEqual([
    expect.stringMatching(/^… Each +[\d.]+ s$/),
    expect.stringMatching(/^… {3}Build +[\d.]+ s {2}49 running, 1 done {2}pull QPS/),
  ]);
  expect(lines[1].length).toBeLessThan(70);
  expect(display.render({ columns: 70, rows: 1, color: false })).toHaveLength(1);
});

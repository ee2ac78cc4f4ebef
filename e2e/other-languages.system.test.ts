import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root, run, scratch } from "@failform/test-support/executables";
import { execa } from "execa";
import { beforeAll, expect, it } from "vitest";
import { startShop } from "./support/shop.js";

// Debian's own Python, which is the one that has python3-jsonschema.
const PYTHON = "/usr/bin/python3";

function validate(schema, values) {
  const input = values.map((value) => JSON.stringify(value)).join("\n");
  return execa(PYTHON, ["examples/other-languages/validate.py", `schema/${schema}.schema.json`], {
    cwd: root,
    input,
    reject: false,
  });
}

beforeAll(async () => {
  await execa(PYTHON, ["-c", "import jsonschema"]).catch(() => {
    throw new Error("python3-jsonschema is missing: run `npm run setup:system`");
  });
});

it("validates real envelopes and reports of all four apps in Python", async () => {
  const folder = scratch();
  const report = ["--report", `file:${folder}/reports.jsonl`];
  const commands = {
    "device-agent": "run examples/device-agent/job.yaml --config examples/device-agent/agent.yaml",
    "workflow-runner": "examples/workflow-runner/workflow.json --allow-exec",
    "node-daemon":
      "check examples/node-daemon/worker.yaml --root examples/node-daemon/host --journal examples/node-daemon/host/journal.json",
  };
  const envelopes = [];
  for (const [app, command] of Object.entries(commands)) {
    envelopes.push(
      JSON.parse((await run(app, [...command.split(" "), "--json", ...report], { cwd: root })).stdout).error,
    );
  }
  const { admin, child } = await startShop(`sqlite:${folder}/releases.db`, { flags: report, settle: "60" });
  await admin.post("apps/shop/builds", readFileSync(join(root, "examples/release-api/crashing-build.json")));
  envelopes.push((await admin.releases())[0].error);
  child.kill();
  await child;

  const events = readFileSync(join(folder, "reports.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const [reports, changes] = ["failure", "change"].map((kind) =>
    events.filter(({ type }) => type === `failform.${kind}.v1`),
  );
  expect(await validate("change", changes)).toMatchObject({ stdout: "1 valid, 0 invalid", stderr: "" });
  expect(reports.map(({ source }) => source)).toEqual([...Object.keys(commands), "release-api"]);
  expect(await validate("envelope", envelopes)).toMatchObject({ stdout: "4 valid, 0 invalid", stderr: "" });
  expect(await validate("report", reports)).toMatchObject({ stdout: "4 valid, 0 invalid", stderr: "" });
});

it("accepts the shipped examples in Python, and refuses a broken envelope", async () => {
  const files = readdirSync(join(root, "schema/examples"));
  expect(files).toContain("later-version.json");
  for (const file of files) {
    const example = JSON.parse(readFileSync(join(root, "schema/examples", file), "utf8"));
    expect((await validate(example.specversion ? "report" : "envelope", [example])).stdout).toBe(
      "1 valid, 0 invalid",
    );
  }
  const broken = {
    name: "A",
    message: "b",
    phase: null,
    cause: { name: "B", message: "", phase: null, cause: null },
  };
  expect(await validate("envelope", [broken])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("$.cause"),
  });
});

it.each([
  [["sh", "flash.sh"], { name: "DiskMissing", phase: "flash", hint: "reseat the drive" }],
  [
    [PYTHON, "load_settings.py"],
    { name: "RuntimeError", phase: "configure", cause: { name: "FileNotFoundError" } },
  ],
])("takes the cause that %j writes to FAILFORM_ERROR_FILE", async (command, cause) => {
  const { stdout } = await run("failform", ["run", "--json", "--", ...command], {
    cwd: join(root, "examples/other-languages"),
  });
  expect(JSON.parse(stdout).error).toMatchObject({ name: "CommandFailed", cause });
});

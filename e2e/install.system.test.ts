// Failform as other projects get it: from packed packages, and from a git URL. Needs the npm registry.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "@failform/test-support/executables";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { workspaces } from "../scripts/workspaces.mjs";
import { runDemo } from "./support/demo.js";
import { npm } from "./support/npm.js";

const published = workspaces().filter(({ manifest }) => !manifest.private);
const libraries = published.filter(({ manifest }) => manifest.exports["."]);
const folder = mkdtempSync(join(tmpdir(), "failform-install-"));
const tarball = (name) =>
  join(
    folder,
    readdirSync(folder).find((file) => file.startsWith(`failform-${name}-`)),
  );
const tool = (name, args, cwd = root) => execa(join(root, "node_modules/.bin", name), args, { cwd });

async function projectWith(name, ...packages) {
  const project = join(folder, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{"private": true}');
  cpSync(join(root, "examples"), join(project, "examples"), { recursive: true });
  await npm(project, "install", "--prefer-offline", "--no-audit", ...packages);
  return project;
}

/** A workspace and the Failform packages that it needs, which a registry would otherwise supply. */
function closureOf(name) {
  const { dependencies } = published.find((workspace) => workspace.name === name).manifest;
  const own = Object.keys(dependencies).filter((used) => used.startsWith("@failform/"));
  return [...new Set([name, ...own.flatMap((used) => closureOf(used.split("/")[1]))])];
}

async function expectExamplesToRun(project) {
  const { stdout, exitCode } = await runDemo({ cwd: project, project });
  expect(exitCode, stdout).toBe(0);
  expect(stdout.match(/(?<=^1 × .*\[)[a-z-]+(?=\]$)/gm)).toEqual([
    "device-agent",
    "workflow-runner",
    "node-daemon",
    "release-api",
  ]);
}

beforeAll(() =>
  npm(root, "pack", "--pack-destination", folder, ...published.map((each) => `--workspace=${each.folder}`)),
);
afterAll(() => rmSync(folder, { recursive: true, force: true }));

it.each(published.map(({ name }) => name))("publint accepts %s", async (name) => {
  expect((await tool("publint", ["run", "--strict", tarball(name)])).exitCode).toBe(0);
});

it.each(libraries.map(({ name }) => name))("attw accepts the types of %s", async (name) => {
  expect((await tool("attw", [tarball(name)])).stdout).toContain("No problems found");
});

it("passes the documented publish command as a dry run, with a README and the licence in each package", async () => {
  const { stdout } = await npm(root, "publish", "--workspaces", "--dry-run", "--json");
  const packages = JSON.parse(stdout);
  expect(Object.keys(packages).sort()).toEqual(published.map(({ manifest }) => manifest.name).sort());
  for (const { files } of Object.values(packages)) {
    expect(files.map(({ path }) => path)).toEqual(expect.arrayContaining(["README.md", "LICENSE"]));
  }
});

describe("the packed packages, in an empty project", () => {
  let project = "";
  beforeAll(async () => {
    project = await projectWith("all", ...published.map(({ name }) => tarball(name)));
    const files = ["service.mts", "service.cts"];
    for (const file of files) cpSync(join(root, "e2e/consumer/service.ts"), join(project, file));
    // Both in one run, as most of its work is to check the packages' own types.
    const types = ["--types", "node", "--typeRoots", join(root, "node_modules/@types")];
    await tool("tsc", ["--strict", "--module", "node16", "--target", "es2022", ...types, ...files], project);
  }, 900_000);

  it.each(["mts", "cts"])("type-check and run from a .%s file", async (extension) => {
    const { stdout } = await execa(process.execPath, [`service.${extension.replace("ts", "js")}`], {
      cwd: project,
    });
    expect(JSON.parse(stdout)).toEqual({
      command: "DiskFull",
      explained: "KeyError",
      workflow: 3,
      cluster: "ClusterUnreachable",
      inbox: ["DiskFull"],
      schemas: [true, "urn:failform:schema:envelope:v1"],
    });
  });

  it("run the examples", () => expectExamplesToRun(project));
});

describe("each app runs without the others", () => {
  const alone = async (app) => {
    const project = await projectWith(app, ...closureOf(app).map(tarball));
    expect(
      readdirSync(join(project, "node_modules/.bin")).filter((bin) => bin.startsWith("failform")),
    ).toEqual([`failform-${app}`]);
    const options = { cwd: project, reject: false, env: { XDG_STATE_HOME: project } };
    return (...args) => execa(join(project, `node_modules/.bin/failform-${app}`), args, options);
  };

  it.each([
    [
      "device-agent",
      "run examples/device-agent/job.yaml --config examples/device-agent/agent.yaml",
      "ProvisioningError",
    ],
    ["workflow-runner", "examples/workflow-runner/workflow.json --allow-exec", "ReleaseAbandoned"],
    [
      "node-daemon",
      "check examples/node-daemon/worker.yaml --root examples/node-daemon/host",
      "UnexpectedOnDiskState",
    ],
  ])("%s", async (app, command, name) => {
    const result = await (await alone(app))(
      ...command.split(" "),
      "--json",
      "--report",
      "file:reports.jsonl",
    );
    expect(JSON.parse(result.stdout).error.name).toBe(name);
    expect(existsSync(join(folder, app, "reports.jsonl"))).toBe(true);
  });

  it("release-api", async () => {
    const server = (await alone("release-api"))("--port", "0");
    try {
      const { value: line } = await server.iterable().next();
      expect((await fetch(`${line.replace("listening on ", "")}/healthz`)).status).toBe(200);
    } finally {
      server.kill();
    }
    expect((await server).exitCode).toBe(0);
  });
});

it("installs the last commit from a git URL, with five executables that run the examples", async () => {
  const project = await projectWith("git", `git+file://${root}`);
  // npm bundles a dependency nested in a workspace where nothing finds it: hoist it in the root's devDependencies.
  expect(
    readdirSync(join(project, "node_modules/failform")).filter((name) => /^(apps|packages)$/.test(name)),
  ).toEqual([]);
  await expectExamplesToRun(project);
}, 900_000);

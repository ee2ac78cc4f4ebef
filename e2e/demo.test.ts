import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, scratch } from "@failform/test-support/executables";
import { expect, it } from "vitest";
import { runDemo } from "./support/demo.js";

it("shows a real failure of each app beside its command, and finds all four in the inbox", async () => {
  const { stdout, exitCode } = await runDemo();
  expect(exitCode, stdout).toBe(0);
  const [device, workflow, node, release, inbox] = stdout.split(/^\$ /m).slice(1);
  expect(device).toMatch(
    /^failform-device-agent run .*ProvisioningError.*phase: provision.*root cause: MaasError/s,
  );
  expect(workflow).toMatch(/^failform-workflow-runner .*ReleaseAbandoned.*root cause: NotesUnreadable/s);
  expect(node).toMatch(
    /^failform-node-daemon check .*\[foo=bar\].*possible root cause: .*Operation not permitted/s,
  );
  expect(release).toMatch(
    /^failform-release-api .*v3 has failed: true.*root cause: ORDERS_URL.*Release v2 of web is up/s,
  );
  expect(inbox.match(/(?<=^1 × .*\[)[a-z-]+(?=\]$)/gm)).toEqual([
    "device-agent",
    "workflow-runner",
    "node-daemon",
    "release-api",
  ]);
}, 180_000);

it("shows what the examples say now: mended, changed or broken", async () => {
  const cwd = scratch();
  cpSync(join(root, "examples"), join(cwd, "examples"), { recursive: true });
  const edit = (file, from, to) => {
    const path = join(cwd, "examples", file);
    writeFileSync(path, readFileSync(path, "utf8").replace(from, to));
  };
  edit("device-agent/job.yaml", "jammy-sever", "jammy");
  edit("workflow-runner/workflow.json", '"Next": "Abandon"', '"Next": "Abandno"');
  edit("node-daemon/worker.yaml", /foo=bar/g, "hugepages=4");
  edit("release-api/shop.mjs", "ORDERS_URL is not set", "the orders service is unknown");

  const { stdout, exitCode } = await runDemo({ cwd });
  expect(exitCode, stdout).toBe(0);
  const [device, workflow, node, release] = stdout.split(/^\$ /m).slice(1);
  expect(device).toContain("It succeeded.");
  expect(workflow).toMatch(/workflow\.json:\d+:\d+.*Abandno/);
  expect(node).toContain("[hugepages=4]");
  expect(release).toContain("root cause: the orders service is unknown");
}, 180_000);

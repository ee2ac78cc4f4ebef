import { mkdirSync } from "node:fs";
import { binOf } from "@failform/test-support/executables";
import { logOf } from "@failform/test-support/testflinger";
import { execa } from "execa";
import { expect, test } from "vitest";
import { completed, EVERY_SECTION, failureOf, openLab } from "./support/lab.js";

const SMALL_DISK = 'mount -t tmpfs -o size=2m tmpfs disk && TMPDIR=$PWD/disk exec "$@"';

test("a job that fills the agent's only disk keeps its log and its outcome, and the next job runs", async () => {
  expect(process.getuid(), "mounting needs root, as does `npm run setup:system`").toBe(0);
  const lab = await openLab({
    execution_basedir: "disk/run",
    logging_basedir: "disk/logs",
    results_basedir: "disk/results",
    setup_command: "echo ready > state",
    test_command: "mkdir artifacts; cat /dev/urandom > artifacts/big; seq 20000; exit 5",
    cleanup_command: "echo cleaned",
  });
  mkdirSync(lab.path("disk"));
  const [job, next] = [lab.server.submit(EVERY_SECTION), lab.server.submit({})];
  lab.start([], (name, args, options) =>
    execa("unshare", ["--mount", "sh", "-c", SMALL_DISK, "sh", process.execPath, binOf(name), ...args], {
      ...options,
      reject: false,
    }),
  );
  expect((await completed(job)).result.status).toEqual({ setup: 0, test: 5, cleanup: 0 });
  expect(logOf(job, "test")).toContain("\n19999\n20000\n");
  expect(await failureOf(job)).toMatchObject({
    name: "TestFailed",
    suppressed: [{ name: "ArtifactsLost", cause: { code: "ENOSPC" } }],
  });
  expect((await completed(next)).result.status).toEqual({ setup: 0, cleanup: 0 });
});

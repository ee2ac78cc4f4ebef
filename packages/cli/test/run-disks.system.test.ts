import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { binOf, scratch } from "../../../e2e/support/executables.js";

/** Runs a script in which `disk` is a file system of 64 KiB that nothing else sees. */
function withSmallDisk(script, cwd) {
  const mounted = `mkdir disk && mount -t tmpfs -o size=64k tmpfs disk && ${script}`;
  return execa("unshare", ["-m", "sh", "-c", mounted, binOf("failform")], { cwd, reject: false });
}

test.each([66_000, 5_000_000])(
  "an archive of %i bytes that does not fit its disk is a failure",
  async (size) => {
    const cwd = scratch({ "src/data": randomBytes(size) });
    const { exitCode, stderr } = await withSmallDisk('"$0" run -- tar -cf - src >disk/src.tar', cwd);
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/^CommandOutputFailed[\s\S]*root cause: .*no space left on device/);
  },
);

test("a command still runs when the temporary folder's disk is full", async () => {
  const fill = "{ cat /dev/zero >disk/all; } 2>/dev/null";
  const cwd = scratch();
  const script = `${fill}; TMPDIR=$PWD/disk "$0" run -- sh -c 'rm disk/all; echo freed >&2' 2>said`;
  expect((await withSmallDisk(script, cwd)).exitCode).toBe(0);
  expect(readFileSync(join(cwd, "said"), "utf8")).toBe("freed\n");
});

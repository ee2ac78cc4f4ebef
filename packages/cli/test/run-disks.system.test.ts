import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { binOf, scratch } from "@failform/test-support/executables";
import { execa } from "execa";
import { expect, test } from "vitest";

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

test("a command still runs, and 2>&1 keeps its order, when nowhere can be written", async () => {
  const script = `mount -t tmpfs -o ro tmpfs /dev/shm
    TMPDIR=/nonexistent "$0" run -- sh -c 'for n in 1 2; do echo o$n; echo e$n >&2; done; echo "[$FAILFORM_ERROR_FILE]"' 2>&1`;
  expect((await withSmallDisk(script, scratch())).stdout).toBe("o1\ne1\no2\ne2\n[]");
});

test("there, a quick command's output is whole however slow the shell that listens for signals is", async () => {
  const slowShell = `#!/bin/bash
case $2 in
  trap*) ./dash "$@" | while read -r line; do sleep 0.3; echo "$line"; done ;;
  *) exec ./dash "$@" ;;
esac`;
  const script = `mount -t tmpfs -o ro tmpfs /dev/shm; cp /bin/sh dash; chmod +x slow; mount --bind slow /bin/sh
    TMPDIR=/nonexistent "${process.execPath}" "$0" run -- echo whole`;
  expect((await withSmallDisk(script, scratch({ slow: slowShell }))).stdout).toBe("whole");
});

test("where the shell is BusyBox, the command is not replaced by BusyBox's of that name", async () => {
  const script = 'mount --bind /bin/busybox /bin/sh && nohup "$0" run -- ls --version';
  expect((await withSmallDisk(script, scratch())).stdout).toContain("coreutils");
});

test("a command still runs when the temporary folder's disk is full", async () => {
  const fill = "{ cat /dev/zero >disk/all; } 2>/dev/null";
  const cwd = scratch();
  const script = `${fill}; TMPDIR=$PWD/disk "$0" run -- sh -c 'rm disk/all; echo freed >&2' 2>said`;
  expect((await withSmallDisk(script, cwd)).exitCode).toBe(0);
  expect(readFileSync(join(cwd, "said"), "utf8")).toBe("freed\n");
});

import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { envelopeSchema } from "@failform/error-envelope/schema";
import { root as checkout, run, scratch } from "@failform/test-support/executables";
import { describe, expect, test } from "vitest";
import { file, listing, machineConfig, messagesOf, onRoot, SERVICE, saved } from "./support/configs.js";
import { callOnRoot } from "./support/in-process.js";

function hostWith(files) {
  const root = scratch(files);
  for (const path of Object.keys(files)) chmodSync(join(root, path), 0o644);
  return root;
}

test("the example finds foo=bar missing, and why, with no program on the PATH", async () => {
  const args = ["check", "worker.yaml", "--root", "host", "--journal", "host/journal.json"];
  const options = { cwd: join(checkout, "examples/node-daemon"), env: { PATH: "" } };
  const { stdout, exitCode } = await run("node-daemon", args, options);
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(
    /missing expected kernel arguments: \[foo=bar\][\s\S]*possible root cause: .*error: mkdir\(boot/,
  );
});

test("reports every mismatch, quotes no contents and changes nothing", async () => {
  const root = hostWith({
    "proc/cmdline": "quiet\n",
    "etc/same": "x",
    "etc/edited": "found-on-disk",
    "etc/systemd/system/a.service": SERVICE,
    "etc/systemd/system/a.service.d/old.conf": "x",
    "etc/folder/inner": "",
  });
  execFileSync("mkfifo", [join(root, "fifo")]);
  const before = listing(root, "/etc");
  const result = await callOnRoot("check", root, {
    kernelArguments: ["a b=c", "a"],
    files: [
      file("/etc/same", "x"),
      file("/etc/edited", "in-the-config", { mode: 0o600 }),
      ...["/etc/same/below", "/etc/folder", "/fifo", "/etc/kubernetes/kubelet-ca.crt"].map((path) =>
        file(path, ""),
      ),
    ],
    units: [
      { name: "a.service", contents: SERVICE, enabled: true, dropins: [{ name: "old.conf", contents: "" }] },
      { name: "b.service", mask: true },
    ],
  });
  expect(envelopeSchema.parse(result.error)).toMatchObject({
    name: "UnexpectedOnDiskState",
    message: "unexpected on-disk state validating against worker",
    phase: "validate",
  });
  expect(messagesOf(result)).toEqual([
    "missing expected kernel arguments: [a b=c]",
    'mode mismatch for file: "/etc/edited"; expected: -rw-------/384/0600; received: -rw-r--r--/420/0644',
    'content mismatch for file "/etc/edited"',
    'could not stat file "/etc/same/below": no such file or directory',
    'expected "/etc/folder" to be a regular file, but it is a directory',
    'expected "/fifo" to be a regular file, but it is a special file',
    'content mismatch for file "/etc/systemd/system/a.service.d/old.conf"',
    'invalid unit masked setting. path: "/etc/systemd/system/b.service"; expected: /dev/null; received: nothing',
    'unit "a.service" expected enabled=true, but it is "disabled"',
  ]);
  expect(result.stdout + result.stderr).not.toMatch(/found-on-disk|in-the-config/);
  expect(listing(root, "/etc")).toEqual(before);
});

test("lists more mismatches than a report would hold", async () => {
  const files = Array.from({ length: 500 }, (_, index) => file(`/etc/${index}`, ""));
  expect(messagesOf(await callOnRoot("check", scratch(), { files }))).toHaveLength(500);
});

test("compares kernel arguments whole, aware of quotes", async () => {
  const root = hostWith({ "proc/cmdline": 'a="x y=z" "b=c d" foo=barn\textra\n' });
  const result = await callOnRoot("check", root, {
    kernelArguments: ['a="x y=z"  b="c d"', "y=z", "foo=bar"],
  });
  expect(messagesOf(result)).toEqual(["missing expected kernel arguments: [y=z foo=bar]"]);
});

test.each([
  ["a x b a", "a b a", []],
  ["b a b", "a b", []],
  ["a b", "a b a", ["missing expected kernel arguments: [a]"]],
  ["b x a", "a b", ["kernel arguments are out of order; expected: [a b]; booted: [b a]"]],
  [
    "hugepagesz=1G hugepagesz=2M hugepages=512 hugepages=8",
    "hugepagesz=1G hugepages=8 hugepagesz=2M hugepages=512",
    [expect.stringContaining("out of order")],
  ],
  [
    "hugepagesz=1G hugepages=4 hugepagesz=2M hugepages=8",
    "hugepagesz=1G hugepages=8",
    [expect.stringContaining("out of order")],
  ],
])("checks the order and the repeats of %j against %j", async (booted, wanted, messages) => {
  const root = hostWith({ "proc/cmdline": booted });
  expect(messagesOf(await callOnRoot("check", root, { kernelArguments: [wanted] }))).toEqual(messages);
});

test("notices a file where a bare `mask: false` has apply remove it", async () => {
  const root = hostWith({ "etc/systemd/system/a.service": SERVICE });
  expect(
    messagesOf(await callOnRoot("check", root, { units: [{ name: "a.service", mask: false }] })),
  ).toEqual([expect.stringContaining("expected: nothing; received: a file")]);
});

test("checks a file's owner, by id and by name", async () => {
  const [uid, gid] = [process.getuid(), process.getgid()];
  const root = hostWith({
    a: "",
    b: "",
    c: "",
    d: "",
    "etc/passwd": `me:x:${uid}:0::/:\nother:x:4242:0::/:\n`,
  });
  const files = [
    file("/a", "", { user: { name: "me" }, group: { id: gid } }),
    file("/b", "", { user: { name: "other" } }),
    file("/c", "", { group: { id: 4242 } }),
    file("/d", "", { user: { name: "gone" } }),
  ];
  expect(messagesOf(await callOnRoot("check", root, { files }))).toEqual([
    `owner mismatch for file: "/b"; expected: 4242:${gid}; received: ${uid}:${gid}`,
    `owner mismatch for file: "/c"; expected: ${uid}:4242; received: ${uid}:${gid}`,
    'owner mismatch for file: "/d"; the host has no user "gone"',
  ]);
});

test("what it cannot see is never a match", async () => {
  const { error, finalization } = await callOnRoot("check", scratch(), {
    kernelArguments: ["quiet"],
    osImageURL: "os:1",
  });
  expect(error.errors.map(({ name }) => name)).toEqual(["OSImageUnknown", "KernelArgumentsUnknown"]);
  expect(finalization).toBe("unknown");
});

test.each([
  "container-image-reference=ostree-unverified-registry:example.com/os:1",
  "container-image-reference=ostree-image-signed:docker://example.com/os:1",
  "refspec=abc\ncustom-url=pivot://example.com/os:1",
])("reads the booted image from the origin %j", async (origin) => {
  const root = hostWith({
    "proc/cmdline": "ostree=/ostree/boot\n",
    "ostree/deploy/os/deploy/ab.0.origin": `[origin]\n${origin}\n`,
  });
  symlinkSync("deploy/os/deploy/ab.0", join(root, "ostree/boot"));
  expect(messagesOf(await callOnRoot("check", root, { osImageURL: "example.com/os:2" }))).toEqual([
    'expected target osImageURL "example.com/os:2", have "example.com/os:1"',
  ]);
});

test("reads the booted image of bootc's composefs backend", async () => {
  const root = hostWith({
    "proc/1/mountinfo": "30 1 0:29 / / ro,relatime shared:1 - overlay composefs:ab ro\n",
    "sysroot/state/deploy/ab/ab.origin":
      "[origin]\ncontainer-image-reference = ostree-unverified-image:docker://os:1\n[image]\nmanifest_digest = sha256:cd\n",
  });
  expect((await callOnRoot("check", root, { osImageURL: "os@sha256:cd" })).error).toBeNull();
  expect(messagesOf(await callOnRoot("check", root, { osImageURL: "os:2" }))).toEqual([
    'expected target osImageURL "os:2", have "os:1"',
  ]);
});

test.each(["check", "apply"])("%s warns of a field that Ignition ignores", async (command) => {
  const { stderr } = await callOnRoot(command, scratch(), {
    files: [file("/a", "", { filesystem: "root" })],
  });
  expect(stderr).toMatch(/^warning: .*config\.yaml:\d+:\d+: .*filesystem: is ignored/);
});

test("symlinks are followed as the host would, and never out of the root", async () => {
  const outside = hostWith({ secret: "x" });
  const root = hostWith({ "real/file": "x" });
  mkdirSync(join(root, "etc"));
  const links = {
    inside: "/real",
    absolute: outside,
    climbing: `${"../".repeat(20)}${outside}`,
    loop: "loop",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, "etc", name));
  const paths = ["inside/file", "absolute/secret", "climbing/secret", "loop/file"];
  const { error } = await callOnRoot("check", root, {
    files: paths.map((path) => file(`/etc/${path}`, "x")),
  });
  expect(error.errors.map(({ name }) => name)).toEqual(["FileMissing", "FileMissing", "FileUnreadable"]);
});

describe("configs", () => {
  test("merge workers first, then by name, field by field", async () => {
    const root = hostWith({ "etc/a": "custom", "etc/b": "zipped é", "proc/cmdline": "" });
    const zipped = { source: `data:;base64,${gzipSync("zipped é").toString("base64")}`, compression: "gzip" };
    const items = [
      { name: "00-infra", role: "infra", files: [file("/etc/a", "custom")], kernelArguments: ["third"] },
      {
        name: "99-late",
        files: [file("/etc/a", "late"), { path: "/etc/b", mode: 420 }],
        kernelArguments: ["second"],
      },
      {
        name: "10-early",
        files: [{ path: "/etc/b", mode: 384, contents: zipped }],
        kernelArguments: ["first"],
      },
      { name: "00-master", role: "master", kernelArguments: ["never"] },
    ].map(machineConfig);
    const folder = scratch({
      "all.json": JSON.stringify({ kind: "List", items }),
      "..data/old.yaml": "[",
      README: "[",
    });
    const result = await onRoot("check", root, folder, ["--role", "infra"]);
    expect(result.config).toBe("infra");
    expect(messagesOf(result)).toEqual(["missing expected kernel arguments: [first second third]"]);
  });

  test.each([
    [{ kernelArgument: ["a"] }, "spec.kernelArgument: is not a known field"],
    [{ kernelArguments: ['a="b'] }, "kernelArguments[0]: has a double quote that is not closed"],
    [{ files: [file("/etc/../../x", "")] }, "files[0].path: must be an absolute path"],
    [{ files: [file("/x", "", { mode: 644 })] }, "mode: must be at most 0777"],
    [
      { files: [{ path: "/x", contents: { source: "https://example.com/x" } }] },
      "source: must be a data: URL",
    ],
    [{ files: [{ path: "/x", contents: { source: "data:;base64,!" } }] }, "is not valid base64"],
    [
      { files: [{ path: "/x", contents: { source: "data:,x", verification: { hash: "sha256-00" } } }] },
      "verification.hash",
    ],
    [{ units: [{ name: "../x.service" }] }, "units[0].name: must be a unit's name"],
  ])("bad input is named by file, line and field: %j", async (config, words) => {
    const { exitCode, error } = await callOnRoot("check", scratch(), config);
    expect([exitCode, error.stack]).toEqual([2, undefined]);
    expect(error.message).toMatch(/config\.yaml:\d+:\d+: /);
    expect(error.message).toContain(words);
  });

  test("none at all, or a root or journal that is not there, is bad input and not a match", async () => {
    const results = [
      await callOnRoot("check", scratch(), scratch()),
      await callOnRoot("check", scratch(), saved({}), ["--role", "infra"]),
      await callOnRoot("check", join(scratch(), "absent"), {}),
      await onRoot("check", "", {}),
      await callOnRoot("check", scratch(), {}, ["--journal", join(saved({}), "below")]),
    ];
    expect(results.map(({ exitCode }) => exitCode)).toEqual([2, 2, 2, 2, 2]);
  });
});

test("says which settings it does not check", async () => {
  const { stderr } = await callOnRoot("check", scratch({}), { fips: true, extensions: ["usbguard"] });
  expect(stderr.match(/not checked: .*/g)).toEqual([
    "not checked: extensions in worker",
    "not checked: fips",
  ]);
});

test("contents that YAML splits off an unquoted URL are not shown", async () => {
  const files = "[{path: /a, contents: {source: data:text/plain,private-words}}]";
  const text = `{kind: MachineConfig, metadata: {name: a}, spec: {config: {storage: {files: ${files}}}}}`;
  const root = scratch({ "a.yaml": text });
  const { exitCode, error, stdout, stderr } = await callOnRoot("check", root, join(root, "a.yaml"));
  expect([exitCode, error.message]).toEqual([2, expect.stringContaining("source: must be a data: URL")]);
  expect(stdout + stderr).not.toContain("private-words");
});

// Real extended attributes and Debian's real SELinux policy, with libselinux as the judge. No kernel enforces it.
import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { binOf, scratch } from "@failform/test-support/executables";
import { expect, test } from "vitest";
import { policyOf } from "../src/host/selinux.js";
import { Tree } from "../src/host/tree.js";
import { file, listing, messagesOf, onRoot, SERVICE, sabotage, saved } from "./support/configs.js";
import { releasedHost } from "./support/released.js";

const FILES = "etc/selinux/default/contexts/files";
const CONTEXTS = `${FILES}/file_contexts`;
const sh = (root, script, ...args) =>
  execFileSync("sh", ["-ec", script, "sh", ...args], { cwd: root, encoding: "utf8" }).trim();
const dump = (root, ...paths) => sh(root, 'for p; do getfattr -h -d -m - -e hex "$p" | sort; done', ...paths);
const labelOf = (root, path) =>
  sh(root, 'getfattr -h --only-values -n security.selinux "./$1" | tr -d "\\0"', path);
const setLabel = (root, path, type) =>
  sh(root, `setfattr -h -n security.selinux -v system_u:object_r:${type}:s0 ${path}`);
const judge = (root, kind, paths) =>
  sh(root, `matchpathcon -N -n -f ${CONTEXTS} -m ${kind} "$@"`, ...paths).split("\n");
const password = { users: [{ name: "core", passwordHash: "$6$new" }] };

function withPolicy(root) {
  cpSync(`/${FILES}`, join(root, FILES), { recursive: true, filter: (path) => !path.endsWith(".bin") });
  writeFileSync(join(root, "etc/selinux/config"), "SELINUX=enforcing\nSELINUXTYPE=default\n");
  return root;
}

const newHost = () =>
  scratch({
    "etc/passwd": "core:x:1000:1000::/home/core:/bin/sh\n",
    "etc/shadow": "core:*:1:\n",
    "etc/tool": "old",
  });

function withAttributes(root) {
  setLabel(root, "etc/shadow", "shadow_t");
  setLabel(root, "etc/tool", "custom_t");
  sh(root, "setfattr -n user.note -v 0x00ff etc/shadow etc/tool; setfattr -n trusted.empty etc/tool");
  sh(root, "setfacl -m u:1000:r etc/tool; setcap cap_net_raw=p etc/tool; setfacl -d -m u:1001:r etc");
  return root;
}

test("finds the label that libselinux finds, for paths from all over the policy", () => {
  const root = withPolicy(scratch());
  writeFileSync(
    join(root, `${CONTEXTS}.local`),
    "/etc/mine[[:digit:]]+(/.*)?  system_u:object_r:bin_t:s0\n/etc/sha.* -- system_u:object_r:bin_t:s0\n",
  );
  writeFileSync(join(root, `${CONTEXTS}.subs`), "# a comment\n/srv/home /home\n");
  const patterns = readFileSync(join(root, CONTEXTS), "utf8").match(/^\/\S+/gm);
  const samples = patterns
    .filter((_, index) => index % 7 === 0)
    .map((pattern) => pattern.replace(/\(\/\.\*\)\?/, "/below").replace(/[^\w/.-]/g, ""));
  const own = [
    "/etc/mine7/x",
    "/etc/shadow",
    "/etc/shared",
    "/srv/home/core/.ssh/k",
    "/lib/systemd/system/a.service",
    "/tmp/x",
    "/etc/é",
  ];
  const paths = [...samples.filter((path) => !/\/\.*(?:\/|$)/.test(path)), ...own];
  const policy = policyOf(new Tree(root));
  for (const [kind, mode] of [
    ["file", "file"],
    ["directory", "dir"],
    ["link", "lnk_file"],
  ]) {
    expect(paths.map((path) => `${path} ${policy(path, kind) ?? "<<none>>"}`)).toEqual(
      judge(root, mode, paths).map((label, index) => `${paths[index]} ${label}`),
    );
  }
});

test("a replaced file keeps its label, ACL, capabilities and other attributes, and has them when it is given back", async () => {
  const root = withAttributes(withPolicy(newHost()));
  const before = dump(root, "etc/shadow", "etc/tool");
  const config = { ...password, files: [file("/etc/tool", "new", { user: { id: 1000 } })] };
  expect((await onRoot("apply", root, config)).changes).toHaveLength(2);
  expect(dump(root, "etc/shadow", "etc/tool")).toBe(before);
  expect((await onRoot("apply", root, config)).changes).toEqual([]);
  sh(root, "rm etc/tool");
  await onRoot("apply", root, {});
  expect(dump(root, "etc/shadow", "etc/tool")).toBe(before);
});

test("a kept ACL gives no more than the new mode does, and a hash of the old contents goes", async () => {
  const root = withAttributes(newHost());
  sh(root, "setfattr -n security.ima -v 0x0404 etc/tool");
  expect((await onRoot("apply", root, { files: [file("/etc/tool", "secret", { mode: 0o600 })] })).state).toBe(
    "Done",
  );
  expect(sh(root, "getfacl -cn etc/tool")).toMatch(/user:1000:r--\s+#effective:---/);
  expect(dump(root, "etc/tool")).not.toContain("security.ima");
});

test.each(["fail", "kill"])(
  "an apply that is undone after a %s leaves every attribute as it was",
  async (how) => {
    const root = withAttributes(withPolicy(newHost()));
    mkdirSync(join(root, "etc/systemd/system/a.target.wants"), { recursive: true });
    const link = "etc/systemd/system/a.target.wants/a.service";
    symlinkSync("/etc/systemd/system/a.service", join(root, link));
    setLabel(root, link, "custom_t");
    const before = dump(root, "etc/shadow", "etc/tool", link);
    const config = {
      ...password,
      files: [file("/etc/tool", "new")],
      units: [{ name: "a.service", contents: SERVICE, enabled: false }],
    };
    // The eighth change is the password, and the ninth the state.
    const { stderr } = await onRoot("apply", root, config, [], sabotage(`${how}:9`));
    expect(stderr).toContain("replace /etc/shadow");
    if (how === "kill") await onRoot("apply", root, {});
    expect([dump(root, "etc/shadow", "etc/tool", link), sh(root, "cat etc/tool etc/shadow")]).toEqual([
      before,
      "oldcore:*:1:",
    ]);
  },
);

test("new files, folders and links get the policy's labels, and none where SELinux is disabled", async () => {
  const config = {
    files: [file("/etc/ssh/sshd_config.d/10.conf", "x"), file("/usr/local/bin/run", "x")],
    units: [{ name: "a.service", contents: SERVICE, enabled: true }],
    users: [{ name: "core", sshAuthorizedKeys: ["key"] }],
  };
  const root = withPolicy(newHost());
  const before = listing(root);
  expect((await onRoot("apply", root, config)).state).toBe("Done");
  const added = listing(root).filter((line) => !before.includes(line));
  expect(added.length).toBeGreaterThan(12);
  for (const line of added) {
    const [, path, folder, link] = /^(\S+?)(\/)? (->)?/.exec(line);
    expect([path, labelOf(root, path)]).toEqual([
      path,
      ...judge(root, folder ? "dir" : link ? "lnk_file" : "file", [path]),
    ]);
  }
  expect(labelOf(root, "home/core/.ssh/authorized_keys.d/ignition")).toContain("ssh_home_t");

  const disabled = withPolicy(newHost());
  writeFileSync(join(disabled, "etc/selinux/config"), "SELINUX=disabled\nSELINUXTYPE=default\n");
  await onRoot("apply", disabled, config);
  expect(dump(disabled, "usr/local/bin/run")).toBe("");
});

test("check notices a changed label or owner, and apply puts them back; restorecon is no drift", async () => {
  const root = withAttributes(withPolicy(newHost()));
  const config = { ...password, files: [file("/etc/tool", "new")] };
  await onRoot("apply", root, config);
  setLabel(root, "etc/tool", "etc_t");
  setLabel(root, "etc/shadow", "etc_t");
  chownSync(join(root, "etc/tool"), 1000, 0);
  expect(messagesOf(await onRoot("check", root, config))).toEqual([
    'owner mismatch for file: "/etc/tool"; expected: 0:0; received: 1000:0',
    'SELinux label mismatch for file: "/etc/shadow"; expected: system_u:object_r:shadow_t:s0; received: system_u:object_r:etc_t:s0',
  ]);
  expect(await onRoot("apply", root, config)).toMatchObject({
    state: "Done",
    changes: ["replace /etc/tool (mode 0644)", "label /etc/shadow as system_u:object_r:shadow_t:s0"],
  });
});

test("the owner of a copied folder stands for root, and no one else does", async () => {
  const root = scratch({ a: "", b: "", c: "" });
  for (const [path, uid, gid] of [
    ["", 1000, 0],
    ["a", 1000, 1000],
    ["b", 1001, 0],
    ["c", 0, 1000],
  ])
    chownSync(join(root, path), uid, gid);
  const { error } = await onRoot("check", root, { files: ["/a", "/b", "/c"].map((path) => file(path, "")) });
  expect(error.errors.map(({ details }) => details.path)).toEqual(["/b", "/c"]);
});

test("root's files are root's in any group of its own, and an ordinary user's in that user's folder", () => {
  const files = [file("/a", ""), file("/b", "", { user: { name: "root" }, group: { id: 0 } })];
  const config = saved({ files });
  chmodSync(dirname(config), 0o755);
  for (const [uid, gid, owner] of [
    [0, 5, "0:0"],
    [4242, 4243, "4242:4243"],
  ]) {
    const root = scratch();
    chownSync(root, uid, gid);
    for (const command of ["apply", "check"])
      execFileSync(process.execPath, [binOf("node-daemon"), command, config, "--root", root], {
        uid,
        gid,
        stdio: "pipe",
      });
    expect(sh(root, "stat -c %u:%g a b")).toBe(`${owner}\n${owner}`);
  }
});

test("the labels that version 0.1.0 lost are noticed and put right", async () => {
  const { root, config } = releasedHost("applied");
  withPolicy(root);
  // As a running kernel labels them: by the folder in which they were made.
  for (const path of ["etc", "etc/shadow"]) setLabel(root, path, "etc_t");
  setLabel(root, "etc/motd", "custom_t");
  expect(messagesOf(await onRoot("check", root, config))).toContainEqual(
    expect.stringContaining('label mismatch for file: "/etc/shadow"'),
  );
  expect((await onRoot("apply", root, config)).state).toBe("Done");
  const paths = ["etc/shadow", "etc/motd", "home/core/.ssh", "home/core/.ssh/authorized_keys.d/ignition"];
  expect(paths.map((path) => labelOf(root, path).split(":")[2])).toEqual([
    "shadow_t",
    "custom_t",
    "ssh_home_t",
    "ssh_home_t",
  ]);
  expect((await onRoot("apply", root, config)).changes).toEqual([]);
});

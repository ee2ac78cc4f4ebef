import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { expect, test } from "vitest";
import { file, listing } from "./support/configs.js";
import { callOnRoot } from "./support/in-process.js";
import { startDaemon } from "./support/lab.js";

const SSH = "home/core/.ssh";
const KEYS = `${SSH}/authorized_keys.d/ignition`;
const [ANN, BOB, EVE] = ["ann", "bob", "eve"].map((name) => `ssh-ed25519 AAAA${name} ${name}@laptop`);
const read = (root, path) => readFileSync(join(root, path), "utf8");
const core = (fields) => ({ users: [{ name: "core", ...fields }] });
const namesOf = ({ error }) => error?.errors.map(({ name }) => name) ?? [];
const granted = core({ sshAuthorizedKeys: [ANN, BOB], passwordHash: "$6$first" });

function provisioned(files = {}) {
  const root = scratch({
    "etc/passwd": `core:x:${process.getuid()}:${process.getgid()}::/home/core:/bin/sh\n`,
    "etc/shadow": "root:$6$root:1:\ncore:$6$first:2:\n",
    [KEYS]: `${ANN}\n${BOB}\n`,
    ...files,
  });
  chmodSync(join(root, KEYS), 0o600);
  return root;
}

test.each([
  ["drops the user", {}],
  ["keeps the user", core({})],
])(
  "what the host was provisioned with is revoked by a config that %s, and kept nowhere",
  async (_, config) => {
    const root = provisioned();
    expect((await callOnRoot("apply", root, granted)).changes).toEqual([]);
    expect((await callOnRoot("apply", root, config)).state).toBe("Done");
    expect([existsSync(join(root, KEYS)), read(root, "etc/shadow")]).toEqual([
      false,
      "root:$6$root:1:\ncore:*:2:\n",
    ]);
    expect(listing(root, "/var/lib").join()).not.toMatch(/AAAA|\$6\$/);
  },
);

test("what the first config replaced does not return either", async () => {
  const root = provisioned();
  await callOnRoot("apply", root, core({ sshAuthorizedKeys: [EVE], passwordHash: "$6$second" }));
  await callOnRoot("apply", root, {});
  expect(listing(root).join()).not.toMatch(/AAAA|first|second/);
});

test("an empty list and an empty hash revoke what no config gave before", async () => {
  const [root, config] = [provisioned(), core({ sshAuthorizedKeys: [], passwordHash: "" })];
  expect(namesOf(await callOnRoot("check", root, config))).toEqual(["SSHKeysMismatch", "PasswordMismatch"]);
  expect((await callOnRoot("apply", root, config)).state).toBe("Done");
  expect(listing(root).join()).not.toMatch(/AAAA|first/);
});

test("keys that a config gives as a file are revoked with it", async () => {
  const root = provisioned({ "root/.ssh/authorized_keys": ANN });
  await callOnRoot("apply", root, { files: [file("/root/.ssh/authorized_keys", ANN)] });
  expect((await callOnRoot("apply", root, {})).changes).toEqual(["remove /root/.ssh/authorized_keys"]);
});

test("a config that never gave keys or a password leaves the host's alone", async () => {
  const root = provisioned();
  const before = listing(root);
  const old = { config: { ignition: { version: "2.2.0" }, passwd: core({}) } };
  for (const config of [core({}), old, {}])
    expect((await callOnRoot("apply", root, config)).state).toBe("Done");
  expect(listing(root)).toEqual(before);
});

test("a revoked key leaves every file of core's, whatever its options, and is noticed if it returns", async () => {
  const root = provisioned({
    [`${SSH}/authorized_keys`]: `# é\nfrom="10.0.0.1" ssh-ed25519 AAAAbob other\n${EVE}\n`,
    [`${SSH}/authorized_keys.d/afterburn`]: BOB,
  });
  const config = core({ sshAuthorizedKeys: [ANN] });
  await callOnRoot("apply", root, granted);
  expect(namesOf(await callOnRoot("check", root, config))).toEqual([
    "SSHKeysMismatch",
    "SSHKeyNotRevoked",
    "SSHKeyNotRevoked",
    "PasswordNotRevoked",
  ]);
  expect((await callOnRoot("apply", root, config)).state).toBe("Done");
  expect(listing(root, `/${SSH}`).filter((line) => !line.includes("/ "))).toEqual([
    `/${SSH}/authorized_keys 644 # é\n${EVE}\n`,
    `/${KEYS} 600 ${ANN}\n`,
  ]);

  appendFileSync(join(root, SSH, "authorized_keys"), BOB);
  writeFileSync(join(root, "etc/shadow"), "core:$6$first:2:\n");
  expect(namesOf(await callOnRoot("check", root, config))).toEqual([
    "SSHKeyNotRevoked",
    "PasswordNotRevoked",
  ]);
  expect((await callOnRoot("apply", root, config)).changes).toHaveLength(2);
  expect((await callOnRoot("apply", root, granted)).state).toBe("Done");
});

test("check notices a swapped key, its options, its file's mode and the password, and shows none of them", async () => {
  const root = provisioned({ [KEYS]: `${BOB}\n\n${ANN}` });
  expect((await callOnRoot("check", root, granted)).exitCode).toBe(0);
  for (const keys of [
    [ANN, EVE],
    [ANN, BOB, EVE],
    [ANN, `no-pty ${BOB}`],
  ]) {
    writeFileSync(join(root, KEYS), keys.join("\n"));
    expect(namesOf(await callOnRoot("check", root, granted))).toEqual(["SSHKeysMismatch"]);
  }
  chmodSync(join(root, KEYS), 0o666);
  writeFileSync(join(root, "etc/shadow"), "core:$6$other:2:\n");
  const result = await callOnRoot("check", root, granted);
  expect(namesOf(result)).toEqual(["FileModeMismatch", "SSHKeysMismatch", "PasswordMismatch"]);
  expect(result.stdout + result.stderr).not.toMatch(/AAAA|\$6\$/);
});

test("a key may move to a file of the config's, under either name of the home folder", async () => {
  const root = provisioned();
  mkdirSync(join(root, "var"));
  renameSync(join(root, "home"), join(root, "var/home"));
  symlinkSync("var/home", join(root, "home"));
  await callOnRoot("apply", root, granted);
  const files = [file(`/var/${SSH}/authorized_keys`, ANN)];
  expect((await callOnRoot("apply", root, { files })).state).toBe("Done");
  expect(read(root, `${SSH}/authorized_keys`)).toBe(ANN);
});

test("a check of only some configs takes nothing for revoked", async () => {
  const root = provisioned();
  await callOnRoot("apply", root, granted);
  expect((await callOnRoot("check", root, {})).exitCode).toBe(0);
});

test("on RHEL 8 the keys go where its sshd reads them", async () => {
  const root = provisioned({ "etc/os-release": 'PLATFORM_ID="platform:el8"\n' });
  expect((await callOnRoot("apply", root, core({ sshAuthorizedKeys: [EVE] }))).state).toBe("Done");
  expect(read(root, `${SSH}/authorized_keys`)).toBe(`${EVE}\n`);
});

test("the daemon sees a swapped key and a new password at once", async () => {
  const root = provisioned();
  await callOnRoot("apply", root, granted);
  const daemon = startDaemon(["--root", root, "--no-cluster", "--interval", "1h"]);
  await daemon.says(/^Done/);
  writeFileSync(join(root, "etc/shadow"), "core:$6$other:2:\n");
  await daemon.says(/^Degraded: .*another password/);
  writeFileSync(join(root, KEYS), EVE);
  await daemon.says(/^Degraded: .*SSH keys/);
});

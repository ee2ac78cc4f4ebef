import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { root as checkout, scratch } from "@failform/test-support/executables";
import { describe, expect, test } from "vitest";
import { digestOf } from "../src/config/expectation.js";
import { readConfig } from "../src/config/read.js";
import { machineConfigSchema } from "../src/config/schema.js";
import { configLoader } from "../src/daemon/config-files.js";
import { file, machineConfig, SERVICE, saved } from "./support/configs.js";
import { callOnRoot } from "./support/in-process.js";

const ignition = (version, fields = {}, name = "worker") => ({
  name,
  config: { ignition: { version }, ...fields },
});
const file2 = (path, text, fields) => file(path, text, { filesystem: "root", mode: 0o644, ...fields });
const texts = ({ files }) => Object.fromEntries(files.map(({ path, content }) => [path, String(content)]));

async function read(...configs) {
  const warnings = [];
  const config = await readConfig([saved(...configs)], undefined, (line) => warnings.push(line));
  return { ...config, warnings: warnings.map((line) => line.replace(/^.*? spec\.config\./, "")) };
}

test.each(["2.0.0", "2.1.0", "2.2.0", "3.0.0", "3.5.0", "3.6.0"])("applies Ignition %s", async (version) => {
  const root = scratch();
  const files = [file2("/etc/a", "text", { mode: 0o600 })];
  const config = ignition(version, { storage: { files }, networkd: {}, passwd: {}, systemd: {} });
  expect(await callOnRoot("apply", root, config)).toMatchObject({ exitCode: 0, state: "Done" });
  const path = join(root, "etc/a");
  expect([readFileSync(path, "utf8"), statSync(path).mode & 0o777]).toEqual(["text", 0o600]);
});

test.each([
  ...["1.0.0", "2.3.0", "3.2", "3.7.0", "3.6.0-experimental", ""].map((version) => [
    ignition(version),
    "ignition.version: must be an Ignition version",
  ]),
  [{ config: "text" }, "spec.config: must be a mapping, not text"],
  [{ config: [] }, "spec.config: must be a mapping, not a list"],
  [{ config: { ignition: { version: 2.2 } } }, "ignition.version: must be an Ignition version"],
  [ignition("2.2.0", { networkd: { units: [{ name: "a.network" }] } }), "networkd.units: cannot be"],
  [ignition("2.2.0", { storage: { files: [file("/a", "")] } }), "files[0].filesystem: is required"],
  [ignition("2.2.0", { storage: { files: [file2("a", "")] } }), "files[0].path: must be an absolute path"],
  [ignition("2.2.0", { storage: { files: [file2("/..", "")] } }), "files[0].path: must be an absolute path"],
  [ignition("3.6.0", { storage: { files: [file("/a", "", { mode: 0o4755 })] } }), "must be at most 0777"],
])("refuses, as the operator does, %j", async (config, words) => {
  await expect(read(config)).rejects.toThrow(words);
});

test("text is kept as typed, and a mode is still octal", async () => {
  const text = `
kind: MachineConfig
metadata: {name: 099, labels: {machineconfiguration.openshift.io/role: 1.10}}
spec:
  kernelArguments: [010, off]
  config:
    ignition: {version: 3.4.0}
    storage: {files: [{path: /a, mode: 0640, contents: {source: "data:,a"}}]}
    systemd: {units: [{name: a.service, enabled: no, contents: 22.10}]}
`;
  expect(await readConfig([scratch({ "a.yaml": text })], "1.10")).toMatchObject({
    kernelArguments: ["010", "off"],
    files: [{ path: "/a", mode: 0o640 }],
    units: [{ contents: "22.10", enabled: false }],
  });
});

test("an operator's rendered config may be of Ignition 2.2, or newer than any that we know", () => {
  for (const version of ["2.2.0", "3.10.0"]) {
    const given = machineConfig({ ...ignition(version, { storage: { files: [file2("/a", "x")] } }), new: 1 });
    const [{ path, contents }] = machineConfigSchema.lenient.parse(given).spec.config.storage.files;
    expect([path, String(contents)]).toEqual(["/a", "x"]);
  }
});

describe("Ignition 2", () => {
  const version2 = (fields, name) => ignition("2.2.0", fields, name);

  test("of repeated entries the last is taken whole, but drop-ins and keys add up", async () => {
    const dropin = (name, contents) => ({ name: `${name}.conf`, contents });
    const files = [
      file2("/etc//a/", "first", { user: { id: 7 } }),
      file2("/etc/./a", "last", { mode: 0o600 }),
    ];
    const units = [
      { name: "a.service", contents: SERVICE, mask: true, dropins: [dropin("x", "1"), dropin("y", "1")] },
      { name: "a.service", enable: true, dropins: [dropin("y", "2")] },
    ];
    const users = [
      { name: "core", sshAuthorizedKeys: ["one", "two"], passwordHash: "dropped" },
      { name: "core", sshAuthorizedKeys: ["two"], gecos: "", system: false },
    ];
    const config = await read(version2({ storage: { files }, systemd: { units }, passwd: { users } }));
    expect(config.files).toEqual([
      { path: "/etc/a", content: Buffer.from("last"), mode: 0o600, user: {}, group: {} },
    ]);
    expect(config.units).toEqual([
      { name: "a.service", enabled: true, dropins: [dropin("y", "2"), dropin("x", "1")] },
    ]);
    expect(config).toMatchObject({
      sshKeys: ["two", "one"],
      passwordHash: null,
      unsupported: [],
      warnings: [],
    });
  });

  test("false and empty text override no earlier config, but a file with no source is empty", async () => {
    const unit = { name: "a.service", contents: SERVICE, mask: true, enabled: true };
    const earlier = {
      name: "1",
      files: [file("/a", "text", { user: { name: "core" } })],
      units: [{ ...unit, dropins: [{ name: "x.conf", contents: "1" }] }],
    };
    const files = [{ filesystem: "root", path: "/a", user: { name: "" } }];
    const dropins = [{ name: "x.conf", contents: "" }];
    const units = [{ name: "a.service", contents: "", mask: false, enable: false, dropins }];
    const config = await read(earlier, version2({ storage: { files }, systemd: { units } }, "2"));
    expect(config.units).toEqual(earlier.units);
    expect(config.files).toMatchObject([{ content: Buffer.alloc(0), mode: 0o644, user: { name: "core" } }]);
    expect(config.warnings).toEqual(["storage.files[0].mode: is not set, and defaults to 0644"]);
  });

  test("enabled wins over enable", async () => {
    const units = [{ name: "a.service", enable: true, enabled: false }];
    expect((await read(version2({ systemd: { units } }))).units).toMatchObject([{ enabled: false }]);
  });

  test("before 2.2, a file without a mode has none", async () => {
    const config = await read(ignition("2.1.0", { storage: { files: [{ filesystem: "x", path: "/a" }] } }));
    expect(config.files).toMatchObject([{ path: "/a", mode: 0 }]);
    expect(config.warnings).toEqual([
      'storage.files[0].filesystem: is read as "root"',
      "storage.files[0].mode: is not set, and defaults to 0000",
    ]);
  });

  test("what a running host cannot take is named, not dropped", async () => {
    const { unsupported } = await read(
      version2({
        ignition: { version: "2.2.0", config: { append: [{ source: "data:,{}" }] } },
        storage: {
          filesystems: [{ name: "root" }],
          links: [{ filesystem: "root", path: "/l", target: "/a" }],
          files: [file2("/a", "x", { append: true }), file2("/b", "x", { append: false })],
        },
        passwd: { users: [{ name: "core", shell: "/bin/zsh" }] },
      }),
    );
    expect(unsupported).toEqual(
      ["storage.links", "ignition.config.merge", 'append to "/a"', 'shell of user "core"'].map(
        (what) => `${what} in worker`,
      ),
    );
  });
});

describe("leftover fields", () => {
  test("are ignored, with a warning that has their line and never their value", async () => {
    const yaml = `kind: MachineConfig
metadata: {name: a}
spec:
  config:
    ignition: {version: 3.2.0}
    passwd:
      users:
        - name: core
          password: private-words
          groups: []
`;
    const path = join(scratch({ "a.yaml": yaml }), "a.yaml");
    const warnings = [];
    const load = configLoader([path], undefined, (line) => warnings.push(line));
    await load();
    expect((await load()).config.unsupported).toEqual([]);
    expect(warnings).toEqual([
      expect.stringMatching(
        /^warning: .*a\.yaml:9:\d+: spec\.config\.passwd\.users\[0\]\.password: is ignored: Ignition 3\.2\.0 has no such field$/,
      ),
    ]);
  });

  test("have no effect, even where another version has them", async () => {
    const config = await read(
      ignition("3.2.0", {
        kernelArguments: { shouldExist: ["a"] },
        systemd: { units: [{ name: "a.service", enable: true }] },
      }),
    );
    expect([config.unsupported, config.units]).toEqual([[], [{ name: "a.service", dropins: [] }]]);
  });

  test("are used when only their case is wrong, unless the right one is there too", async () => {
    const files = [{ Path: "/a", mode: 0o600, MODE: 0o777, Contents: { source: "data:,x" } }];
    const config = await read({ config: { Ignition: { Version: "3.2.0" }, storage: { files } } });
    expect(config.files).toMatchObject([{ path: "/a", mode: 0o600, content: Buffer.from("x") }]);
    expect(config.warnings.slice(2, 4)).toEqual([
      "storage.files[0].Path: is read as path",
      "storage.files[0].MODE: is ignored: Ignition 3.2.0 has no such field",
    ]);
  });
});

test("warns of an enabled instance whose template cannot be enabled", async () => {
  const units = [
    { name: "a@.service", contents: "[Service]\nExecStart=/bin/true\n" },
    { name: "a@one.service", enabled: true },
  ];
  expect((await read({ units })).warnings).toEqual([
    "systemd.units[1].contents: a@one.service is enabled, but a@.service has no [Install] section",
  ]);
});

test("a MachineConfig needs no spec", async () => {
  const folder = scratch({ "a.yaml": "kind: MachineConfig\nmetadata: {name: a}\n" });
  expect(await readConfig([folder])).toMatchObject({ name: "a", files: [] });
});

test.each([
  ["master", ["/master"]],
  ["arbiter", ["/arbiter"]],
  ["worker", ["/worker"]],
  ["infra", ["/worker", "/infra"]],
])("the pool %s has the files %j, whatever is wrong in another pool", async (role, paths) => {
  const configs = ["master", "arbiter", "worker", "infra"].map((name) => ({
    name,
    role: name,
    files: [file(`/${name}`, "")],
  }));
  const broken = { ...ignition("9.0.0", {}, "broken"), role: "other" };
  expect(Object.keys(texts(await readConfig([saved(...configs, broken)], role)))).toEqual(paths);
});

test("kernel arguments keep their order, repeats and quotes", async () => {
  const { kernelArguments } = await read(
    { name: "2", kernelArguments: ["hugepagesz=2M hugepages=4", ' a="b  c"\td '] },
    { name: "10", kernelArguments: ["hugepagesz=1G", "hugepages=4", ""] },
  );
  expect(kernelArguments.join("|")).toBe('hugepagesz=1G|hugepages=4|hugepagesz=2M|hugepages=4|a="b  c"|d');
});

// A changed digest would have every managed host take its config for a new one.
test("a config has the digest that version 0.1.0 stored for it", async () => {
  const config = await readConfig([join(checkout, "apps/node-daemon/test/fixtures/configs-v1.yaml")]);
  expect(digestOf(config)).toBe("7eac4a99bba55aabdd9a04c19f3be861c302ebe79ebae029ebb7eb2c99759715");
});

// Ignition's own validator judges what is read, and which fields are warned of.
import { execa } from "execa";
import { expect, test } from "vitest";
import { readConfig } from "../src/config/read.js";
import { file, SERVICE, saved } from "./support/configs.js";

// Debian 12's validator knows no others.
const VERSIONS = ["3.0.0", "3.1.0", "3.2.0", "3.3.0"];

const files = (...list) => ({ storage: { files: list } });
const units = (...list) => ({ systemd: { units: list } });
const core = (fields) => ({ passwd: { users: [{ name: "core", ...fields }] } });
const enabled = (contents) => units({ name: "a.service", enabled: true, contents });
const source = "data:,x";

async function verdicts(version, fields) {
  const config = { ...fields, ignition: { version, ...fields.ignition } };
  const input = JSON.stringify(config);
  const { exitCode, stdout, message } = await execa("ignition-validate", ["-"], { input, reject: false });
  expect([0, 1], message).toContain(exitCode);
  // At a null it warns only that its own line numbers may be wrong.
  const lines = stdout.matchAll(/^warning at \$\.([^,:]+)(?!.*context tree)/gm);
  const warned = Array.from(lines, ([, path]) => path);

  const paths = [];
  const warn = (line) => paths.push(/ spec\.config\.([^:]+)/.exec(line)[1].replace(/\[(\d+)\]/g, ".$1"));
  const ours = await readConfig([saved({ config })], undefined, warn).then(
    () => paths.sort(),
    (error) => (error.name === "InvalidInput" ? "refused" : error),
  );
  return { ours, theirs: exitCode === 0 ? warned.sort() : "refused" };
}

test.each([
  ["empty sections", { storage: {}, systemd: null, passwd: {}, ignition: { config: {}, timeouts: {} } }],
  ["what is left of Ignition 2", { networkd: {}, ...files(file("/a", "x", { filesystem: "root" })) }],
  ["Ignition 2's enable", units({ name: "a.service", enable: true })],
  ["Ignition 2's append of configs", { ignition: { config: { append: [] } } }],
  ["what is left of Butane", { variant: "openshift", ...files({ path: "/a", contents: { inline: "x" } }) }],
  ["Butane's spelling", core({ ssh_authorized_keys: ["a"], password_hash: "!" })],
  ["fields at the wrong depth", { fips: true, files: [], ...files({ path: "/a", contents: { mode: 420 } }) }],
  ["strays in an owner", files({ path: "/a", user: { name: "root", uid: 0 }, group: { gid: 0 } })],
  ["strays in a drop-in", units({ name: "a.service", dropins: [{ name: "a.conf", enabled: true }] })],
  ["strays in verification", files({ path: "/a", contents: { source, verification: { sum: "" } } })],
  ["strays in the header", { ignition: { timeouts: { total: 1 }, security: { tls: { ca: [] } }, x: 1 } }],
  ["names of JavaScript's own", { constructor: 1, ...files({ path: "/a", toString: 1 }) }],
  ["the wrong case", { ...units({ name: "a.service", dropIns: [] }), ...core({ SSHAuthorizedKeys: ["a"] }) }],
  ["fields of 3.1", { ignition: { proxy: {} }, ...files({ path: "/a", contents: { httpHeaders: [] } }) }],
  ["fields of 3.2", { storage: { luks: [] }, ...core({ shouldExist: true }) }],
  ["fields of 3.3", { kernelArguments: { shouldExist: ["a"] } }],
  [
    "every field of a file",
    files(file("/a", "x", { mode: 0, overwrite: true, append: [], user: { id: 0 } })),
  ],
  ["a user's text", core({ gecos: "", homeDir: "/h", primaryGroup: "g", shell: "/s", groups: [], uid: 1 })],
  ["a user's flags", core({ noCreateHome: true, noUserGroup: true, noLogInit: true, system: true })],
  ["odd units' names", units({ name: "\\x2esnapshots.mount" }, { name: "-.slice" }, { name: "a.snapshot" })],
  ["a unit that can be enabled", enabled(SERVICE)],
  ["no [Install]", enabled("[Service]\nType=oneshot\n")],
  ["an empty [Install]", enabled("[Install]\n# WantedBy=a.target\n[Service]\nType=oneshot\n")],
  ["an indented [Install]", enabled("[Unit]\r\n  [Install]\r\n  WantedBy = a.target\r\n")],
  ["a relative path", files({ path: "a" })],
  ["a path that is not simplified", files({ path: "/a//b" })],
  ["a mode as text", files({ path: "/a", mode: "0644" })],
  ["a mode as text, in the wrong case", files({ path: "/a", Mode: "0644" })],
  ["an unknown compression", files({ path: "/a", contents: { source, compression: "xz" } })],
  ["a unit with no type", units({ name: "a" })],
  ["a drop-in with no .conf", units({ name: "a.service", dropins: [{ name: "a" }] })],
  ["a mapping for a list", { storage: { files: { path: "/a" } } }],
  ["a list for a mapping", { storage: [] }],
])("agrees with ignition-validate on %s", async (_, fields) => {
  for (const version of VERSIONS) {
    const { ours, theirs } = await verdicts(version, fields);
    expect(ours, version).toEqual(theirs);
  }
});

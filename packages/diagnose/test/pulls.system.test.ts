// podman and skopeo pull with containers/image, as CRI-O does.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { startRegistry } from "./registry.js";
import { why } from "./support.js";

const folder = mkdtempSync(join(tmpdir(), "failform-pulls-"));
const [registry, mirror, dead] = await Promise.all([startRegistry(), startRegistry(), startRegistry()]);
dead.close();
afterAll(() => {
  registry.close();
  mirror.close();
  rmSync(folder, { recursive: true });
});

const table = (name, location) => `[[${name}]]\nlocation = "${location}"\ninsecure = true\n`;

/** What the tool prints when it fails to pull `image`. */
async function pull(
  tool,
  image,
  { mirrors = [], blocked = false, policy = { type: "insecureAcceptAnything" } } = {},
) {
  const cwd = mkdtempSync(join(folder, "pull-"));
  const settings = [
    `unqualified-search-registries = ["${mirror.host}", "${registry.host}"]\nshort-name-mode = "permissive"\n`,
    table("registry", mirror.host),
    `${table("registry", registry.host)}blocked = ${blocked}\n`,
    ...mirrors.map((location) => table("registry.mirror", location)),
  ];
  writeFileSync(join(cwd, "registries.conf"), settings.join(""));
  writeFileSync(join(cwd, "policy.json"), JSON.stringify({ default: [policy] }));
  const commands = {
    skopeo: `--registries-conf registries.conf --policy policy.json copy docker://${image} dir:out`,
    podman: `--root ${cwd}/root --runroot ${cwd}/run --storage-driver vfs pull --signature-policy policy.json ${image}`,
  };
  const env = { PATH: process.env.PATH, HOME: cwd, CONTAINERS_REGISTRIES_CONF: join(cwd, "registries.conf") };
  const result = await promisify(execFile)(tool, commands[tool].split(" "), { cwd, env }).catch(
    (error) => error,
  );
  expect(result.code).toBeGreaterThan(0);
  return result.stderr;
}

const at = (fault) => `${registry.host}/${fault}/web:9`;
const verdict = ({ name, retryable, fault }) => [name, retryable, fault];

test.each([
  ...["missing", "unnamed", "harbor", "page404", "empty404"].map((fault) => [
    fault,
    "ImageNotFound",
    false,
    "user",
  ]),
  ...["private", "denied", "page403", "token401", "token403"].map((fault) => [
    fault,
    "ImagePullDenied",
    false,
    "user",
  ]),
  ...["page500", "token503", "layer502"].map((fault) => [
    fault,
    "RegistryUnavailable",
    true,
    "infrastructure",
  ]),
  ["foreign", "ImagePlatformMismatch", false, "user"],
  ["quota", "RegistryQuotaExceeded", undefined, "infrastructure"],
  ["layer404", "ImageLayerMissing", undefined, "infrastructure"],
  ["page408", "RegistryTimeout", true, "infrastructure"],
  ["page429", "RegistryRateLimited", true, "infrastructure"],
  ["dropped", "RegistryUnreachable", true, "infrastructure"],
  ["cut", "RegistryUnreachable", true, "infrastructure"],
  ["corrupt", "ImageDownloadCorrupt", true, "infrastructure"],
])("a registry that answers as %s gives %s", async (fault, ...expected) => {
  expect(verdict(why(await pull("skopeo", at(fault))))).toEqual(expected);
});

test.each([
  ["RegistryBlocked", { blocked: true }],
  ["ImageRejectedByPolicy", { policy: { type: "reject" } }],
  ["SignatureRejected", { policy: { type: "signedBy", keyType: "GPGKeys", keyData: "a2V5" } }],
])("the machine's own settings give %s", async (name, settings) => {
  const root = why(await pull("podman", at("sound"), settings));
  expect(verdict(root)).toEqual([name, false, "user"]);
  expect(root.details.image).toBe(at("sound"));
});

test("a chart is not an image", async () => {
  expect(why(await pull("podman", at("chart"))).message).toBe(
    `"${at("chart")}" is an artifact, not a container image`,
  );
});

test.each(["podman", "skopeo"])("%s: a mirror that is down may have the image", async (tool) => {
  const mirrors = [dead.host, `${mirror.host}/missing`];
  expect(why(await pull(tool, at("missing"), { mirrors }))).toMatchObject({
    message: `registry ${dead.host} refused the connection`,
    retryable: true,
  });
});

test("an image that no mirror has is named as it was asked for, unless only mirrors may be asked", async () => {
  const mirrors = [`${mirror.host}/missing`];
  expect(why(await pull("podman", at("missing"), { mirrors })).details.image).toBe(at("missing"));
  expect(why(await pull("podman", at("sound"), { mirrors, blocked: true })).message).toBe(
    `image "${mirror.host}/missing/sound/web:9" was not found in the registry`,
  );
});

test("a short name's first registry counts, though the last is blocked", async () => {
  expect(why(await pull("podman", "private/web:9", { blocked: true })).message).toBe(
    `access to image "${mirror.host}/private/web" was denied`,
  );
});

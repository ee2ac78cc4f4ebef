import {
  chmodSync,
  chownSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { scratch, serve } from "@failform/test-support/executables";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { runOn } from "./support/controller.js";
import { bytesOnDisk, fixture, loadFixture, query } from "./support/database.js";
import { refusedStart, rotate, shopInProcess, startInProcess, withFastClock } from "./support/in-process.js";

function place() {
  const path = join(scratch(), "releases.db");
  return { path, database: `sqlite:${path}`, keyFile: `${path}.key` };
}

test("servers that start at once make one private key, which is never made again", async () => {
  const { database, keyFile } = place();
  await Promise.all([1, 2, 3].map(() => serve("release-api", ["--port", "0", "--database", database])));
  const key = readFileSync(keyFile, "utf8");
  expect(key).toMatch(/^[\da-f]{64}\n$/);
  expect(statSync(keyFile).mode & 0o777).toBe(0o600);
  expect((await bytesOnDisk(database)).includes(key.trim())).toBe(false);

  renameSync(keyFile, `${keyFile}.away`);
  for (const flags of [[], ["--rotate-key"]]) {
    const { said, exitCode } = await runOn(database, flags);
    expect(said).toContain("releases.db.key is missing or empty");
    expect([exitCode, existsSync(keyFile)]).toEqual([2, false]);
  }
  writeFileSync(keyFile, `\ufeff"${key.trim().toUpperCase()}"\r\n\r\n`);
  await shopInProcess(database);
});

test("a rotation adds a key that a running server picks up, and older backups still open", async () => {
  const { path, database, keyFile } = place();
  const { admin } = await shopInProcess(database);
  await admin.ok("POST", "apps/shop/config", { values: { A: "1" } });
  await query(database, `vacuum into '${path}.backup'`);
  const elsewhere = join(scratch(), "key");
  renameSync(keyFile, elsewhere);
  symlinkSync(elsewhere, keyFile);
  const old = readFileSync(keyFile, "utf8").trim();

  expect(await rotate(database)).toMatchObject({ exitCode: 0 });
  expect(readFileSync(elsewhere, "utf8").split("\n")).toEqual([expect.stringMatching(/^\w{64}$/), old, ""]);
  expect(lstatSync(keyFile).isSymbolicLink()).toBe(true);
  expect((await admin.ok("POST", "apps/shop/config", { values: { B: "2" } })).values).toEqual({
    A: "1",
    B: "2",
  });
  const { said } = await refusedStart(database, { FAILFORM_ENCRYPTION_KEY: old });
  expect(said).toMatch(/"name":"EncryptionKeyWrong".*"phase":"input".*"retryable":false/);

  copyFileSync(keyFile, `${path}.backup.key`);
  const restored = await startInProcess(`${database}.backup`, { token: admin.token });
  expect((await restored.admin.get("apps/shop/config")).values).toEqual({ A: "1" });
});

test("the key is beside the database, and not beside a link to it", async () => {
  const [{ path, database }, link] = [place(), place()];
  symlinkSync(path, link.path);
  const { token } = (await shopInProcess(link.database)).admin;
  expect(existsSync(link.keyFile)).toBe(false);
  await (await startInProcess(database, { token })).admin.get("apps/shop/config");
});

test("a link to a key that is not there yet is followed, and kept", async () => {
  const { path, database, keyFile } = place();
  symlinkSync("vault/key", keyFile);
  expect((await refusedStart(database)).said).toContain("EncryptionKeyNotSaved");

  mkdirSync(join(path, "../vault"));
  await shopInProcess(database);
  expect(lstatSync(keyFile).isSymbolicLink()).toBe(true);
  expect(readFileSync(join(path, "../vault/key"), "utf8")).toMatch(/^\w{64}\n$/);
});

test("a first key is for the database's owner alone, and a rotation keeps who may read it", async () => {
  const { path, database, keyFile } = place();
  await loadFixture(database, "v1.sql");
  const owner = process.getuid() || 4711;
  chownSync(path, owner, -1);
  writeFileSync(keyFile, "", { mode: 0o644 });
  await rotate(database);
  expect(statSync(keyFile)).toMatchObject({ uid: owner, mode: 0o100600 });

  chownSync(keyFile, process.getuid(), -1);
  chmodSync(keyFile, 0o440);
  expect(await rotate(database)).toMatchObject({ exitCode: 0 });
  expect(statSync(keyFile)).toMatchObject({ uid: process.getuid(), mode: 0o100440 });
});

test("a rotation makes no database at a mistyped path", async () => {
  const { path, database } = place();
  expect(await rotate(database)).toMatchObject({
    exitCode: 2,
    said: expect.stringContaining("there is no release-api database at"),
  });
  expect(existsSync(path)).toBe(false);
});

test("if the key cannot be saved, the database is not migrated", async () => {
  const { database, keyFile } = place();
  await loadFixture(database, "v1.sql");
  mkdirSync(`${keyFile}.new`);
  expect((await refusedStart(database)).said).toContain("EncryptionKeyNotSaved");
  expect(await query(database, "select count(sections) as n from release_configs")).toEqual([{ n: 5 }]);
});

test("clear text that a reader keeps in the files is reported, and erased by the next start", async () => {
  const { path, database } = place();
  await loadFixture(database, "v1.sql");
  const { token } = JSON.parse(fixture("v1.answers.json"));
  const reader = new Libsql(path);
  reader.exec("begin; select count(*) from release_configs");
  const first = await withFastClock(() => startInProcess(database, { token }));
  expect(first.output()).toMatch(/may still hold earlier copies of config: .*another program is reading/);
  await first.stop();
  expect((await bytesOnDisk(database)).includes("example-password")).toBe(true);

  reader.exec("commit");
  reader.close();
  await startInProcess(database, { token });
  expect((await bytesOnDisk(database)).includes("example-password")).toBe(false);
});

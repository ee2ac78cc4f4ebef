import {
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
import Libsql from "libsql";
import { expect, test } from "vitest";
import { scratch, serve } from "../../../e2e/support/executables.js";
import { runOn, startController, startShop } from "./support/controller.js";
import { bytesOnDisk, fixture, loadFixture, query } from "./support/database.js";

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
  writeFileSync(keyFile, `\ufeff${key.trim().toUpperCase()}\r\n\r\n`);
  await startShop(database);
});

test("a rotation adds a key that a running server picks up, and older backups still open", async () => {
  const { path, database, keyFile } = place();
  const { admin } = await startShop(database);
  await admin.ok("POST", "apps/shop/config", { values: { A: "1" } });
  await query(database, `vacuum into '${path}.backup'`);
  const elsewhere = join(scratch(), "key");
  renameSync(keyFile, elsewhere);
  symlinkSync(elsewhere, keyFile);
  const old = readFileSync(keyFile, "utf8").trim();

  expect(await runOn(database, ["--rotate-key"])).toMatchObject({ exitCode: 0 });
  expect(readFileSync(elsewhere, "utf8").split("\n")).toEqual([expect.stringMatching(/^\w{64}$/), old, ""]);
  expect(lstatSync(keyFile).isSymbolicLink()).toBe(true);
  expect((await admin.ok("POST", "apps/shop/config", { values: { B: "2" } })).values).toEqual({
    A: "1",
    B: "2",
  });
  expect((await runOn(database, [], { FAILFORM_ENCRYPTION_KEY: old })).said).toContain("EncryptionKeyWrong");

  copyFileSync(keyFile, `${path}.backup.key`);
  const restored = await startController(`${database}.backup`, { token: admin.token });
  expect((await restored.admin.get("apps/shop/config")).values).toEqual({ A: "1" });
});

test("a rotation makes no database at a mistyped path", async () => {
  const { path, database } = place();
  expect(await runOn(database, ["--rotate-key"])).toMatchObject({
    exitCode: 2,
    said: expect.stringContaining("there is no database at"),
  });
  expect(existsSync(path)).toBe(false);
});

test("if the key cannot be saved, the database is not migrated", async () => {
  const { database, keyFile } = place();
  await loadFixture(database, "v1.sql");
  mkdirSync(`${keyFile}.new`);
  expect((await runOn(database)).said).toContain("EncryptionKeyNotSaved");
  expect(await query(database, "select count(sections) as n from release_configs")).toEqual([{ n: 5 }]);
});

test("clear text that a reader keeps in the files is reported, and erased by the next start", async () => {
  const { path, database } = place();
  await loadFixture(database, "v1.sql");
  const { token } = JSON.parse(fixture("v1.answers.json"));
  const reader = new Libsql(path);
  reader.exec("begin; select count(*) from release_configs");
  const first = await startController(database, { token });
  expect(first.output()).toMatch(/may still hold earlier copies of config: .*another program is reading/);
  first.child.kill("SIGKILL");
  await first.child;
  expect((await bytesOnDisk(database)).includes("example-password")).toBe(true);

  reader.exec("commit");
  reader.close();
  await startController(database, { token });
  expect((await bytesOnDisk(database)).includes("example-password")).toBe(false);
});

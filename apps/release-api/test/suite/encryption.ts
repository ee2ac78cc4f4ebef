import { run } from "@failform/test-support/executables";
import { expect, test } from "vitest";
import { eventually, KEY, runOn } from "../support/controller.js";
import { bytesOnDisk, fixture, loadFixture, query } from "../support/database.js";
import { refusedStart, rotate, shopInProcess, startInProcess } from "../support/in-process.js";
import { LONG_SETTLE_MS } from "../support/processes.js";

const NEW_KEY = Buffer.alloc(32, 0xfb).toString("base64");
const given = (...keys) => ({ FAILFORM_ENCRYPTION_KEY: keys.join(",") });
const canaries = async (database) =>
  [...new Set((await bytesOnDisk(database)).match(/canary-[a-z]{4}/g))].sort();

/** Copies of shop's configs, so that there is more than one batch. */
const history = (count, columns) => [
  `with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${count})
   insert into release_configs (uuid, app, owner, created, ${columns})
   select uuid || n, app, owner, created, ${columns} from numbers, release_configs where app = 'shop'`,
];

export function encryptionTests(emptyDatabase) {
  test("no config is on disk in clear, not even where a failure quotes it", async () => {
    const database = await emptyDatabase();
    const { admin } = await shopInProcess(database, { settle: LONG_SETTLE_MS });
    const config = {
      values: { PORT: "5000", LICENCE: "canary-valu" },
      registry: { username: "me", password: "canary-pass" },
      lifecycle_pre_stop: { web: "echo canary-hook" },
    };
    await admin.ok("POST", "apps/shop/config", config);
    const procfile = { web: 'echo "Error: $LICENCE has expired"; exit 1' };
    await admin.post("apps/shop/builds", { image: "canary-open", procfile });

    expect(await admin.get("apps/shop/config")).toMatchObject(config);
    expect((await admin.releases())[0].summary).toContain("canary-valu has expired");
    expect(await canaries(database)).toEqual(["canary-open"]);
  });

  test("the migration leaves no clear text in the files, not even of rows that were deleted", async () => {
    const database = await loadFixture(
      await emptyDatabase(),
      "v1.sql",
      "update release_configs set sections = replace(sections, 'example-password', 'canary-pass')",
      "update release_releases set summary = summary || ' canary-said', error = replace(error, 'gone', 'canary-eror')",
      ...history(100, "sections"),
      `insert into release_configs values ('gone', 'blog', 'admin', '', '${"canary-gone ".repeat(100)}')`,
      "delete from release_configs where uuid = 'gone'",
      "analyze",
    );
    expect(await canaries(database)).toEqual(["canary-eror", "canary-gone", "canary-pass", "canary-said"]);

    const { admin, output } = await startInProcess(database, {
      token: JSON.parse(fixture("v1.answers.json")).token,
    });
    expect(await canaries(database)).toEqual([]);
    expect(output()).not.toContain("may still hold");
    expect((await admin.get("apps/shop/config")).registry.password).toBe("canary-pass");
    expect((await admin.get("apps/shop/releases/v6")).exception).toContain("canary-eror");
    expect(await query(database, "select count(*) as n from release_configs")).toEqual([{ n: 305 }]);
    // As a replica of version 1 would, during a rolling update.
    await expect(
      query(
        database,
        "insert into release_configs (uuid, app, owner, created, sections) values ('x', 'shop', '', '', '')",
      ),
    ).rejects.toThrow("sections");
  });

  test("a missing, wrong or malformed key is refused, and nothing changes", async () => {
    const database = await emptyDatabase();
    const first = await shopInProcess(database, { env: given(KEY) });
    await first.admin.ok("POST", "apps/shop/config", { values: { A: "1" } });
    await first.stop();
    const stored = () =>
      Promise.all(
        ["configs", "releases", "encryption"].map((table) =>
          query(database, `select * from release_${table}`),
        ),
      );
    const before = await stored();

    for (const [keys, command, name] of [
      [[], refusedStart, "EncryptionKeyMissing"],
      [[NEW_KEY], refusedStart, "EncryptionKeyWrong"],
      [[NEW_KEY], rotate, "EncryptionKeyWrong"],
      [[KEY, KEY.slice(1)], refusedStart, "EncryptionKeyInvalid"],
      [[KEY], rotate, "InvalidInput"],
    ]) {
      const { said, ...outcome } = await command(database, given(...keys));
      expect(outcome).toEqual({ exitCode: 2, name });
      expect(said).not.toContain(KEY.slice(1));
      expect(said).not.toContain(NEW_KEY);
    }
    expect(await stored()).toEqual(before);
    const { admin } = await startInProcess(database, {
      env: given(` '${KEY}'\n`),
      token: first.admin.token,
    });
    expect((await admin.get("apps/shop/config")).values).toEqual({ A: "1" });
  });

  test("a rotation refuses a database that is not the server's, and makes no tables in it", async () => {
    const database = await emptyDatabase();
    await query(database, "create table other (id integer)");
    expect(await rotate(database, given(NEW_KEY, KEY))).toMatchObject({
      exitCode: 2,
      said: expect.stringContaining("there is no release-api database at"),
    });
    await expect(query(database, "select * from release_apps")).rejects.toThrow("release_apps");
  });

  test("the key is rotated while a server writes, and the old one is then of no use", async () => {
    const database = await emptyDatabase();
    const stale = await shopInProcess(database, { env: given(KEY) });
    const { token } = stale.admin;
    await query(database, ...history(500, "key_id, sealed"));
    const [{ sealed }] = await query(database, "select sealed from release_configs limit 1");
    const { admin, output } = await startInProcess(database, { env: given(NEW_KEY, KEY), token });
    expect(output()).toContain("run --rotate-key");

    let [isRotating, writes] = [true, 0];
    const rotation = runOn(database, ["--rotate-key"], given(NEW_KEY, KEY)).finally(() => {
      isRotating = false;
    });
    while (isRotating) await admin.ok("POST", "apps/shop/config", { values: { A: ++writes } });
    expect(await rotation).toMatchObject({ exitCode: 0 });
    expect((await bytesOnDisk(database)).includes(sealed)).toBe(false);
    expect((await fetch(`${stale.url}/readiness`)).status).toBe(503);
    expect((await stale.admin.post("apps", { id: "blog" })).body.detail).toContain("needs key");

    expect((await refusedStart(database, given(KEY))).said).toContain("EncryptionKeyWrong");
    const next = (await startInProcess(database, { env: given(NEW_KEY), token })).admin;
    expect((await next.get("apps/shop/config")).values).toEqual({ A: String(writes) });
    expect(
      await query(database, "select key_id from release_configs union select key_id from release_releases"),
    ).toHaveLength(1);
  }, 120_000);

  test("a rotation that is killed halfway loses nothing, and the next start finishes it", async () => {
    const database = await emptyDatabase();
    const first = await shopInProcess(database, { env: given(KEY) });
    const { token } = first.admin;
    await query(database, ...history(10_000, "key_id, sealed"));
    await first.admin.ok("POST", "apps/shop/config", { values: { A: "1" } });
    await first.stop();
    const keysInUse = async () =>
      (await query(database, "select distinct key_id from release_configs")).length;

    const child = run("release-api", ["--database", database, "--rotate-key"], { env: given(NEW_KEY, KEY) });
    await eventually(async () => expect(await keysInUse()).toBe(2));
    child.kill("SIGKILL");
    await child;
    for (const key of [KEY, NEW_KEY])
      expect((await refusedStart(database, given(key))).said).toContain("EncryptionKeyWrong");
    expect(await keysInUse()).toBe(2);

    const both = await startInProcess(database, { env: given(NEW_KEY, KEY), token });
    expect(both.output()).toContain("finished an interrupted rotation");
    expect(await keysInUse()).toBe(1);
    const { admin } = await startInProcess(database, { env: given(NEW_KEY), token });
    expect((await admin.get("apps/shop/config")).values).toEqual({ A: "1" });
    expect(await admin.releases()).toHaveLength(2);
  }, 120_000);

  test("a row that was moved to another app does not open, and keeps no other app down", async () => {
    const database = await emptyDatabase();
    const first = await shopInProcess(database);
    await first.admin.ok("POST", "apps", { id: "blog" });
    await first.stop();
    await query(
      database,
      "update release_configs set sealed = (select sealed from release_configs where app = 'shop') where app = 'blog'",
    );
    const { admin } = await startInProcess(database, { token: first.admin.token });
    expect(await admin.call("GET", "apps/blog/config")).toMatchObject({
      status: 503,
      body: { detail: expect.stringContaining("of blog was changed outside the server") },
    });
    await admin.get("apps/shop/config");
    await admin.ok("DELETE", "apps/blog");
  });
}

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { startPostgres } from "@failform/test-support/postgres";
import { execa } from "execa";
import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runSuiteOn } from "./suite/index.js";
import { eventually, KEY, startShop } from "./support/controller.js";
import { bytesOnDisk, fixture, loadFixture, query } from "./support/database.js";
import { refusedStart, rotate, startInProcess, withFastClock } from "./support/in-process.js";
import { tracked } from "./support/processes.js";

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

// First, as a base backup copies the database of every test before it.
test("without a key nothing is migrated; with one, no kind of backup holds a password", async () => {
  const database = await loadFixture(
    await postgres.createDatabase(),
    "v1.sql",
    "update release_configs set sections = replace(sections, 'example-password', 'only-in-this-test')",
    "analyze",
  );
  const dump = async () => (await execa("pg_dump", [database])).stdout.replace(/^\\(un)?restrict .*/gm, "");
  const baseBackup = async () => {
    const args = ["-d", database, "-D", "-", "-Ft", "-X", "fetch", "--checkpoint", "fast"];
    return Buffer.from(
      (await execa("pg_basebackup", args, { encoding: "buffer", maxBuffer: 2 ** 30 })).stdout,
    );
  };
  const before = await dump();
  expect(before).toContain("only-in-this-test");
  expect((await baseBackup()).includes("only-in-this-test")).toBe(true);
  expect(await refusedStart(database, { FAILFORM_ENCRYPTION_KEY: "" })).toMatchObject({
    exitCode: 2,
    said: expect.stringContaining("FAILFORM_ENCRYPTION_KEY is not set"),
  });
  expect(await dump()).toBe(before);

  const { token } = JSON.parse(fixture("v1.answers.json"));
  const replicas = await Promise.all([1, 2].map(() => startInProcess(database, { token })));
  for (const { admin } of replicas)
    expect((await admin.get("apps/shop/config")).registry.password).toBe("only-in-this-test");
  expect(await dump()).not.toContain("only-in-this-test");
  expect((await baseBackup()).includes("only-in-this-test")).toBe(false);
  expect(await query(database, "select needs_scrub from release_encryption")).toEqual([{ needs_scrub: 0 }]);
});

test("a database that is published for logical replication is scrubbed, and rotates", async () => {
  const publish = "create publication everything for all tables";
  const database = await loadFixture(await postgres.createDatabase(), "v1.sql", publish);
  const keys = { FAILFORM_ENCRYPTION_KEY: `${"7a".repeat(32)},${KEY}` };
  const { output } = await startInProcess(database, { token: "unused" });
  expect(output()).not.toContain("replica identity");
  expect(await rotate(database, keys)).toMatchObject({ exitCode: 0 });
});

test("clear text that an open snapshot keeps is reported, and erased by the next start", async () => {
  const database = await loadFixture(await postgres.createDatabase(), "v1.sql", "analyze");
  const { token } = JSON.parse(fixture("v1.answers.json"));
  const reader = new pg.Client(database);
  await reader.connect();
  await reader.query("begin isolation level repeatable read; select 1");
  try {
    const first = await withFastClock(() => startInProcess(database, { token }));
    expect(first.output()).toMatch(/may still hold earlier copies of config: .*another program is reading/);
    // While the snapshot is open: afterwards, any read may prune the old rows.
    expect((await bytesOnDisk(database)).includes("example-password")).toBe(true);
  } finally {
    await reader.end();
  }

  await startInProcess(database, { token });
  expect((await bytesOnDisk(database)).includes("example-password")).toBe(false);
});

test("a release that fails while the database is down still gets its reason", async () => {
  const { url, admin, output } = await startShop(await postgres.createDatabase(), { settle: "10m" });
  const [gate, marker] = [join(scratch(), "gate"), tracked()];
  const web = `(${marker.command}) & until [ -e ${gate} ]; do sleep 0.1; done; echo "Error: out of luck"; exit 1`;
  const deploying = admin.post("apps/shop/builds", { image: "shop:1", procfile: { web } });
  await marker.started(1);

  await postgres.halt();
  try {
    writeFileSync(gate, "");
    expect(await admin.call("GET", "apps")).toMatchObject({
      status: 503,
      body: { detail: "the database is unavailable" },
    });
    expect((await fetch(`${url}/readiness`)).status).toBe(503);
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
    // Long enough for the lease to run out.
    expect(await deploying).toMatchObject({
      status: 503,
      body: { detail: expect.stringContaining("is resumed") },
    });
  } finally {
    await postgres.resume();
  }
  await eventually(async () => expect((await admin.releases())[0].exception).toContain("out of luck"));
  expect(output().match(/the database is unavailable/g)).toHaveLength(1);
  expect(output()).not.toContain(new URL(postgres.url).password);
});

runSuiteOn(() => postgres.createDatabase());

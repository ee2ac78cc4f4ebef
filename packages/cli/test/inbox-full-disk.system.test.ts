import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run, scratch, serve } from "@failform/test-support/executables";
import { startPostgres } from "@failform/test-support/postgres";
import { eventually } from "@failform/test-support/receiver";
import { execa } from "execa";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";

const FULL = "the disk of the inbox's database is full";

async function smallDisk() {
  const path = scratch();
  await execa("mount", ["-t", "tmpfs", "-o", "size=32m", "tmpfs", path]);
  onTestFinished(() => execa("umount", ["--lazy", path]).then(() => {}));
  const ballast = join(path, "ballast");
  return {
    path,
    fill: () => expect(() => writeFileSync(ballast, Buffer.alloc(2 ** 25))).toThrow("ENOSPC"),
    free: () => rmSync(ballast),
  };
}

async function start(database) {
  const { url, child } = await serve("failform", ["inbox", "--port", "0", "--database", database]);
  async function call(path, body) {
    const response = await fetch(url + path, body && { method: "POST", body: JSON.stringify(body) });
    return {
      http: response.status,
      retryAfter: response.headers.get("retry-after"),
      text: await response.text(),
    };
  }
  return { url, child, call };
}

async function expectToOutlast(disk, { url, call }) {
  const batch = Array.from({ length: 20 }, () => ({
    message: "large",
    excerpt: randomBytes(20_000).toString("hex"),
  }));
  const counts = async () =>
    JSON.parse((await call("/v1/causes")).text)
      .results.map(({ count }) => count)
      .sort();
  await call("/v1/reports", { message: "before" });
  expect((await call("/metrics")).text).toMatch(/writable 1\n.*failed_writes_total 0\n/s);

  disk.fill();
  const refusal = { http: 503, retryAfter: "1", text: expect.stringContaining(FULL) };
  expect(await call("/v1/reports?id=1", batch)).toMatchObject(refusal);
  expect(await call("/healthz")).toMatchObject(refusal);
  expect((await call("/metrics")).text).toMatch(/writable 0\n.*failed_writes_total 1\n/s);
  expect([(await call("/readyz")).http, (await call("/")).http, await counts()]).toEqual([200, 200, [1]]);
  const env = { XDG_STATE_HOME: scratch() };
  const report = ["run", "--report", `${url}/v1/reports`, "--report-timeout"];
  await run("failform", [...report, "1s", "--", "false"], { env });

  disk.free();
  expect(await call("/healthz")).toMatchObject({ http: 200 });
  expect((await call("/metrics")).text).toContain("writable 1\n");
  expect(await call("/v1/reports?id=1", batch)).toMatchObject({ http: 200 });
  await run("failform", [...report, "45s", "--", "false"], { env });
  await eventually(async () => expect(await counts()).toEqual([1, 2, 20]));
}

test("on SQLite, a full disk is told, loses nothing and passes", async () => {
  const disk = await smallDisk();
  await expectToOutlast(disk, await start(`sqlite:${disk.path}/inbox.db`));
});

test("on SQLite, a full disk shows before a report fails, and the inbox restarts on it", async () => {
  const disk = await smallDisk();
  const first = await start(`sqlite:${disk.path}/inbox.db`);
  await first.call("/v1/reports", { message: "before" });
  disk.fill();
  expect(await first.call("/healthz")).toMatchObject({ http: 503, text: expect.stringContaining(FULL) });
  first.child.kill();
  expect(await first.child).toMatchObject({ exitCode: 0 });
  const { call } = await start(`sqlite:${disk.path}/inbox.db`);
  expect(await call("/v1/causes")).toMatchObject({ http: 200, text: expect.stringContaining("before") });
});

test("on PostgreSQL, a full tablespace is told, loses nothing and passes", async () => {
  const disk = await smallDisk();
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  await execa("chown", ["postgres", disk.path]);
  const client = new pg.Client(postgres.url);
  await client.connect();
  await client.query(`create tablespace small location '${disk.path}'`);
  await client.query("create database inbox tablespace small").finally(() => client.end());
  await expectToOutlast(disk, await start(postgres.url.replace(/postgres$/, "inbox")));
});

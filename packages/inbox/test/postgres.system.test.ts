import { readFileSync } from "node:fs";
import { startPostgres } from "@failform/test-support/postgres";
import { eventually } from "@failform/test-support/receiver";
import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { testCrowding } from "./crowding.js";
import { testFolding } from "./folding.js";
import { testSearching } from "./searching.js";
import { report, startInbox } from "./start.js";
import { expectVersion1 } from "./stored-format.js";
import { testStoring } from "./storing.js";

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

testStoring(() => postgres.createDatabase());
testSearching(() => postgres.createDatabase());
testFolding(() => postgres.createDatabase());
testCrowding(() => postgres.createDatabase(), 20_500);

test("a database that version 1 wrote opens whole", async () => {
  const database = await postgres.createDatabase();
  const client = new pg.Client(database);
  await client.connect();
  await client
    .query(readFileSync(new URL("fixtures/v1.postgres.sql", import.meta.url), "utf8"))
    .finally(() => client.end());
  await expectVersion1(database);
});

test("while the database is down senders are told to retry, and afterwards it goes on", async () => {
  const { send, call, url, warnings } = await startInbox({ database: await postgres.createDatabase() });
  await send(report("before"));
  await postgres.halt();
  try {
    expect(await send(report("during"))).toMatchObject({
      http: 503,
      detail: "the inbox's database is unavailable",
    });
    expect(await call("/healthz")).toMatchObject({ http: 503 });
    expect(await (await fetch(`${url}/metrics`)).text()).toContain('outcome="accepted"} 1');
    expect(warnings.join()).toContain("cannot answer a request");
  } finally {
    await postgres.resume();
  }
  await eventually(async () => expect(await send(report("after"))).toMatchObject({ accepted: 1 }));
});

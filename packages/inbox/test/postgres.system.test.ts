import { startPostgres } from "@failform/test-support/postgres";
import { eventually } from "@failform/test-support/receiver";
import { afterAll, beforeAll, expect, test } from "vitest";
import { testAlerting } from "./alerting.js";
import { testCalling } from "./calling.js";
import { testCrowding } from "./crowding.js";
import { testFolding } from "./folding.js";
import { testIndexing } from "./indexing.js";
import { testListing } from "./listing.js";
import { testMerging } from "./merging.js";
import { runSql } from "./old-database.js";
import { testRecognising } from "./recognising.js";
import { testRecovering } from "./recovering.js";
import { testRelating } from "./relating.js";
import { testSearching } from "./searching.js";
import { report, startInbox } from "./start.js";
import { testStoring } from "./storing.js";
import { testUpgrading } from "./upgrading.js";
import { testWorking } from "./working.js";

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

testStoring(() => postgres.createDatabase());
testSearching(() => postgres.createDatabase());
testIndexing(() => postgres.createDatabase());
testListing(() => postgres.createDatabase());
testFolding(() => postgres.createDatabase());
testRecognising(() => postgres.createDatabase());
testMerging(() => postgres.createDatabase());
testRecovering(() => postgres.createDatabase());
testRelating(() => postgres.createDatabase());
testAlerting(() => postgres.createDatabase());
testCalling(() => postgres.createDatabase());
testWorking(() => postgres.createDatabase());
testUpgrading(() => postgres.createDatabase());
testCrowding(() => postgres.createDatabase(), 20_500);

test("a user who may not create pg_trgm gets an inbox that searches without it", async () => {
  const asOwner = await postgres.createDatabase();
  await runSql(asOwner, "create role plain login password 'plain'; grant all on schema public to plain");
  const database = Object.assign(new URL(asOwner), { username: "plain", password: "plain" }).href;
  const { send, call, warnings } = await startInbox({ database });
  for (let sent = 0; sent < 5000; sent += 1000)
    await send(Array.from({ length: 1000 }, (_, n) => report("down", { subject: `job/${sent + n}/` })));
  const progress = () => runSql(database, "select indexed from inbox_search_progress");
  await eventually(async () => expect(await progress()).toEqual([{ indexed: "5000" }]));
  expect(await runSql(database, "select 1 from pg_extension where extname = 'pg_trgm'")).toEqual([]);
  expect(await call("/v1/reports?q=job/77/")).toMatchObject({ total: 1 });
  expect(warnings).toEqual([]);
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

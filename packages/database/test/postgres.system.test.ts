import { inspect } from "node:util";
import { startPostgres } from "@failform/test-support/postgres";
import { afterAll, beforeAll, expect, test } from "vitest";
import { databaseFailure } from "../src/index.js";
import { behavesAsADatabase, open } from "./suite.js";

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

behavesAsADatabase(() => postgres.createDatabase());

test("a wrong password is named, and not shown", async () => {
  const error = await open(postgres.url.replace(/:\w+@/, ":hunter22@")).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: "DatabaseOpenFailed", cause: { code: "28P01" } });
  expect(inspect(error, { depth: 9 })).not.toContain("hunter22");
});

test("an outage fails queries, even in a transaction, and they work again after it", async () => {
  const url = await postgres.createDatabase();
  const db = await open(url);
  const read = (from) => from.selectFrom("notes").selectAll().execute();
  const interrupted = db
    .transaction()
    .execute((transaction) => postgres.halt().then(() => read(transaction)));
  expect(await interrupted.catch(databaseFailure)).toMatchObject({ name: "DatabaseUnavailable" });
  expect(await read(db).catch(databaseFailure)).toMatchObject({ cause: { code: "ECONNREFUSED" } });
  await expect(open(url)).rejects.toMatchObject({ name: "DatabaseOpenFailed", retryable: true });
  await postgres.resume();
  expect(await read(db)).toEqual([]);
});

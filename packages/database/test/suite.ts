import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { databaseFailure, openDatabase } from "../src/index.js";

const first = () => ["create table notes (id bigint primary key, body text not null)"];
const second = () => ["alter table notes add column author text"];

export async function open(url, migrations = [first], app = "notes") {
  const database = await openDatabase({ url, app, migrations });
  onTestFinished(() => database.close());
  return database.db;
}

/** What holds on both databases. `emptyDatabase` gives a URL. */
export function behavesAsADatabase(emptyDatabase) {
  test("applies only the missing migrations, and keeps the data", async () => {
    const url = await emptyDatabase();
    await (await open(url))
      .insertInto("notes")
      .values({ id: 2 ** 40, body: "naïve ☃" })
      .execute();
    const db = await open(url, [first, second]);
    expect(await db.selectFrom("notes").selectAll().execute()).toEqual([
      { id: 2 ** 40, body: "naïve ☃", author: null },
    ]);
    expect((await sql`select count(*) as n, sum(id) as total from notes`.execute(db)).rows).toEqual([
      { n: 1, total: 2 ** 40 },
    ]);
  });

  test("migrates once when several start together, and keeps apps apart", async () => {
    const url = await emptyDatabase();
    const other = [() => ["create table others (id integer)"]];
    const [db] = await Promise.all([
      ...[1, 2, 3, 4].map(() => open(url, [first, second])),
      open(url, other, "other"),
    ]);
    const rows = await db
      .selectFrom("failform_migrations")
      .select(["app", "version"])
      .orderBy("app")
      .orderBy("version")
      .execute();
    expect(rows.map(({ app, version }) => `${app} ${version}`)).toEqual(["notes 1", "notes 2", "other 1"]);
  });

  test("a failed migration changes nothing", async () => {
    const url = await emptyDatabase();
    await open(url);
    await expect(open(url, [first, second, () => ["nonsense"]])).rejects.toMatchObject({
      name: "MigrationFailed",
      message: expect.stringContaining("version 3 of notes"),
      cause: { message: expect.stringContaining("syntax error") },
    });
    await open(url, [first, second]);
  });

  test("refuses a database from a newer version", async () => {
    const url = await emptyDatabase();
    await open(url, [first, second]);
    await expect(open(url)).rejects.toMatchObject({
      name: "DatabaseTooNew",
      message: expect.stringMatching(/has version 2 .* only version 1/),
    });
  });

  test("writers on several connections lose nothing", async () => {
    const url = await emptyDatabase();
    const writers = [await open(url), await open(url), await open(url)];
    await writers[0].insertInto("notes").values({ id: 0, body: "" }).execute();
    const append = (db) => db.updateTable("notes").set({ body: sql`body || 'x'` }).returning("id").execute();
    const slowly = async (db) => {
      await append(db);
      await new Promise((resolve) => setTimeout(resolve, 2));
    };
    await Promise.all(
      Array.from({ length: 60 }, (_, n) =>
        n % 2 ? append(writers[n % 3]) : writers[n % 3].transaction().execute(slowly),
      ),
    );
    expect(await writers[1].selectFrom("notes").select("body").execute()).toEqual([{ body: "x".repeat(60) }]);
  });

  test("a refused statement rolls its transaction back, and is not an outage", async () => {
    const db = await open(await emptyDatabase());
    const add = (into) => into.insertInto("notes").values({ id: 1, body: "a" }).returning("id").execute();
    const error = await db
      .transaction()
      .execute((transaction) => add(transaction).then(() => add(transaction)))
      .catch((thrown) => thrown);
    expect(error.message).toMatch(/unique/i);
    expect(databaseFailure(error)).toBeNull();
    expect(await add(db)).toEqual([{ id: 1 }]);
  });
}

// The inbox's lists and its text search, on PostgreSQL.
import { startPostgres } from "@failform/test-support/postgres";
import pg from "pg";
import { measureLists } from "./inbox-lists.mjs";

const postgres = await startPostgres();
try {
  await measureLists(async () => {
    const url = await postgres.createDatabase();
    async function rows(text) {
      const client = new pg.Client(url);
      await client.connect();
      return (await client.query(text).finally(() => client.end())).rows;
    }
    return { dialect: "postgres", url, run: rows, rows };
  });
} finally {
  await postgres.stop();
}

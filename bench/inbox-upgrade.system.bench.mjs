// Upgrading a million reports, on PostgreSQL.
import { startPostgres } from "@failform/test-support/postgres";
import pg from "pg";
import { measureUpgrade } from "./inbox-upgrade.mjs";

const postgres = await startPostgres();
try {
  await measureUpgrade("postgres", async () => {
    const url = await postgres.createDatabase();
    async function run(text) {
      const client = new pg.Client(url);
      await client.connect();
      await client.query(text).finally(() => client.end());
    }
    return { url, run };
  });
} finally {
  await postgres.stop();
}

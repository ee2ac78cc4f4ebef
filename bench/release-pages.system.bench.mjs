import { startPostgres } from "@failform/test-support/postgres";
import pg from "pg";
import { comparePages } from "./release-server.mjs";

const postgres = await startPostgres();
try {
  await comparePages("PostgreSQL", postgres.createDatabase, async (url, sql) => {
    const client = new pg.Client(url);
    await client.connect();
    // As autovacuum would have, while such a history grew.
    await client.query(`${sql}; analyze`).finally(() => client.end());
  });
} finally {
  await postgres.stop();
}

import { setTimeout } from "node:timers/promises";
import { type Kysely, sql } from "kysely";
import type { Database } from "./open.js";

const LOCK_WAIT_MS = 5000;

/** Rewrites the database's files, so that nothing is left in them of what these tables once held. */
export function scrub<Tables>(
  { db, dialect }: Database<Tables>,
  tables: readonly (keyof Tables & string)[],
): Promise<void> {
  return db
    .connection()
    .execute((connection) =>
      dialect === "sqlite" ? scrubSqlite(connection) : scrubPostgres(connection, tables),
    );
}

async function scrubSqlite<Tables>(db: Kysely<Tables>): Promise<void> {
  // libsql would hold its copy of the whole database in memory.
  await sql`pragma temp_store = file`.execute(db);
  await sql`vacuum`.execute(db).finally(() => sql`pragma temp_store = default`.execute(db));
  // Until this, the old pages are still in the file, and older ones in its log.
  const deadline = performance.now() + LOCK_WAIT_MS;
  while ((await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db)).rows[0]?.busy) {
    if (performance.now() > deadline) throw new Error("another program is reading the database");
    await setTimeout(20);
  }
}

async function scrubPostgres<Tables>(db: Kysely<Tables>, tables: readonly string[]): Promise<void> {
  const { rows } = await sql<{ statement_timeout: string }>`show statement_timeout`.execute(db);
  // While this waits for a lock, as behind a backup, every query on the table waits behind it.
  await sql.raw(`set statement_timeout = '1h'; set lock_timeout = ${LOCK_WAIT_MS}`).execute(db);
  try {
    // The planner's statistics hold samples of each column. Only the database's owner can rewrite them.
    for (const table of [...tables, "pg_catalog.pg_statistic"])
      await sql`vacuum full ${sql.table(table)}`.execute(db);
  } finally {
    await sql`set statement_timeout = ${sql.lit(rows[0]?.statement_timeout)}; reset lock_timeout`.execute(db);
  }
}

import { pause } from "@failform/runtime/timers";
import { type Kysely, type RawBuilder, sql } from "kysely";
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
  await waitForReaders(db, sql`pragma wal_checkpoint(truncate)`);
}

async function scrubPostgres<Tables>(db: Kysely<Tables>, tables: readonly string[]): Promise<void> {
  const { rows } = await sql<{ xid: number; timeout: string }>`
    select txid_current() % 4294967296 as xid, current_setting('statement_timeout') as timeout`.execute(db);
  // A rewrite keeps, without a word, every deleted row that an older snapshot can see.
  await waitForReaders(
    db,
    sql`select count(*) as busy from pg_stat_activity
      where coalesce(datname, current_database()) = current_database()
      and backend_type is distinct from 'autovacuum worker' and age(backend_xmin) > age(${rows[0]?.xid}::xid)`,
  );
  // While this waits for a lock, as behind a backup, every query on the table waits behind it.
  await sql.raw(`set statement_timeout = '1h'; set lock_timeout = ${LOCK_WAIT_MS}`).execute(db);
  try {
    // The planner's statistics hold samples of each column. Only the database's owner can rewrite them.
    for (const table of [...tables, "pg_catalog.pg_statistic"])
      await sql`vacuum full ${sql.table(table)}`.execute(db);
  } finally {
    await sql`set statement_timeout = ${sql.lit(rows[0]?.timeout)}; reset lock_timeout`.execute(db);
  }
}

async function waitForReaders<Tables>(
  db: Kysely<Tables>,
  probe: RawBuilder<{ busy: number }>,
): Promise<void> {
  const deadline = performance.now() + LOCK_WAIT_MS;
  while ((await probe.execute(db)).rows[0]?.busy) {
    if (performance.now() > deadline) throw new Error("another program is reading the database");
    await pause(20);
  }
}

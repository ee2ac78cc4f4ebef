import { Failure, toEnvelope } from "@failform/error-envelope";
import { type Kysely, type QueryExecutorProvider, sql } from "kysely";
import { failures } from "./failures/table.js";
import type { Dialect } from "./location.js";

/** SQL, or code for what SQL cannot do. A `Failure` that the code throws is passed on as it is. */
type Statement = string | ((transaction: QueryExecutorProvider) => Promise<void>);

/** The statements of one step, which may differ by dialect. */
export type Migration = (dialect: Dialect) => Statement[];

interface Plan {
  app: string;
  dialect: Dialect;
  label: string;
  migrations: readonly Migration[];
}

// Any number would do, as long as every version uses the same.
const ADVISORY_LOCK = 0x66_61_69_6c;

/** Applies what is missing, all or nothing. Of several processes that start at once, one does the work. */
export async function migrate<Tables>(db: Kysely<Tables>, plan: Plan): Promise<void> {
  const { app, dialect, label, migrations } = plan;
  await db.transaction().execute(async (transaction) => {
    // In SQLite the transaction itself is the lock.
    if (dialect === "postgres") {
      await sql`set local statement_timeout = '1h'`.execute(transaction);
      await sql`select pg_advisory_xact_lock(${ADVISORY_LOCK})`.execute(transaction);
    }
    await sql`create table if not exists failform_migrations (
      app text not null, version integer not null, applied text not null, primary key (app, version)
    )`.execute(transaction);
    const stored = await storedVersion(transaction, plan);
    for (const [index, migration] of migrations.slice(stored).entries()) {
      const version = stored + index + 1;
      try {
        for (const statement of migration(dialect))
          await (typeof statement === "string"
            ? sql.raw(statement).execute(transaction)
            : statement(transaction));
      } catch (error) {
        if (error instanceof Failure) throw error;
        throw failures.error("MigrationFailed", `cannot bring ${label} to version ${version} of ${app}`, {
          cause: toEnvelope(error, { stack: false }),
          hint: "nothing was changed",
        });
      }
      const now = new Date().toISOString();
      await sql`insert into failform_migrations values (${app}, ${version}, ${now})`.execute(transaction);
    }
  });
}

/** The version of the app's tables, 0 if it has none. Only reads, and refuses a version it does not know. */
export async function storedVersion<Tables>(db: Kysely<Tables>, plan: Plan): Promise<number> {
  const { app, dialect, label, migrations } = plan;
  const exists =
    dialect === "sqlite"
      ? sql`select 1 from sqlite_master where name = 'failform_migrations'`
      : sql`select 1 where to_regclass('failform_migrations') is not null`;
  if ((await exists.execute(db)).rows.length === 0) return 0;
  const { rows } = await sql<{ version: number | null }>`
    select max(version) as version from failform_migrations where app = ${app}`.execute(db);
  const version = rows[0]?.version ?? 0;
  if (version <= migrations.length) return version;
  const message = `${label} has version ${version} of the ${app} tables, and this program knows only version ${migrations.length}`;
  throw failures.error("DatabaseTooNew", message, { hint: "upgrade Failform; nothing was changed" });
}

import { existsSync } from "node:fs";
import { statfs } from "node:fs/promises";
import { Failure, rootCause, toEnvelope } from "@failform/error-envelope";
import { Kysely, sql } from "kysely";
import { databaseFailure } from "./failures/from-driver.js";
import { failures } from "./failures/table.js";
import { type Dialect, locate } from "./location.js";
import { type Migration, migrate, storedVersion } from "./migrate.js";

export interface DatabaseOptions {
  /** `sqlite:PATH` or `postgres://…`. By default, `APP.db` under `$XDG_STATE_HOME/failform`. */
  url?: string;
  /** Whose tables these are. Apps can share a database, if their tables' names differ. */
  app: string;
  /** The first is version 1. A released migration never changes. */
  migrations: readonly Migration[];
  /** Refuses a database without the app's tables, as one at a mistyped URL is, and makes nothing. */
  mustExist?: boolean;
}

export interface Database<Tables> {
  db: Kysely<Tables>;
  dialect: Dialect;
  /** Where it is, without a password. */
  label: string;
  /** The bytes that are free on its disk. Infinity if that cannot be seen from here. */
  freeBytes(): Promise<number>;
  close(): Promise<void>;
}

const HINTS: Record<string, string> = {
  "28P01": "check the user and password in the database URL",
  "3D000": "create the database first, with createdb",
  "42501": "the user needs the CREATE privilege on the schema",
  SQLITE_NOTADB: "give the path of a SQLite database, or of a file that does not exist yet",
};

/** Opens the database and brings the app's tables up to date. Rejects with a `Failure`. */
export async function openDatabase<Tables>(options: DatabaseOptions): Promise<Database<Tables>> {
  const { app, migrations, mustExist } = options;
  const { dialect, target, label, secrets } = locate(options.url, app);
  if (mustExist && dialect === "sqlite" && !existsSync(target)) throw absent(app, label);
  let db: Kysely<Tables> | undefined;
  try {
    db = new Kysely<Tables>(
      dialect === "sqlite"
        ? { dialect: await (await import("./sqlite/dialect.js")).sqliteDialect(target) }
        : (await import("./postgres.js")).postgresConfig(target),
    );
    const plan = { app, dialect, label, migrations };
    // Read first, so that a newer database is refused before even its journal mode changes.
    const version = await storedVersion(db, plan);
    if (mustExist && version === 0) throw absent(app, label);
    if (dialect === "sqlite") await sql`pragma journal_mode = wal`.execute(db);
    if (version < migrations.length) await migrate(db, plan);
    const isFile = dialect === "sqlite" && target !== ":memory:";
    const freeBytes = async (): Promise<number> => (isFile ? freeBytesAt(target) : Infinity);
    return { db, dialect, label, freeBytes, close: db.destroy.bind(db) };
  } catch (error) {
    await db?.destroy().catch(() => {});
    if (error instanceof Failure) throw error;
    const cause = toEnvelope(error, { secrets, stack: false });
    throw failures.error("DatabaseOpenFailed", `cannot open the database ${label}`, {
      cause,
      retryable: databaseFailure(error) ? true : undefined,
      hint: HINTS[rootCause(cause).code ?? ""],
    });
  }
}

async function freeBytesAt(path: string): Promise<number> {
  const { bsize, blocks, bfree, bavail } = await statfs(path);
  // A file system without a size reports no blocks, and root may use those that are reserved.
  return blocks === 0 ? Infinity : bsize * (process.getuid?.() === 0 ? bfree : bavail);
}

function absent(app: string, label: string): Failure {
  const hint = "give the server's --database";
  return failures.error("InvalidDatabaseUrl", `there is no ${app} database at ${label}`, { hint });
}

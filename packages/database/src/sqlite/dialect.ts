import { type Dialect, type Driver, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from "kysely";
import { Connection } from "./connection.js";
import { createPrivately } from "./file.js";

// Kysely's own driver begins deferred transactions, which fail when another process writes first.
export async function sqliteDialect(path: string): Promise<Dialect> {
  if (path !== ":memory:") await createPrivately(path);
  return {
    createDriver: () => driverOf(new Connection(path)),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createAdapter: () => new SqliteAdapter(),
    createIntrospector: (db) => new SqliteIntrospector(db),
  };
}

function driverOf(connection: Connection): Driver {
  let lastInLine = Promise.resolve();
  let release = (): void => {};
  const acquireConnection = async (): Promise<Connection> => {
    const turn = lastInLine;
    let done = (): void => {};
    lastInLine = new Promise((resolve) => {
      done = resolve;
    });
    await turn;
    release = done;
    return connection;
  };
  return {
    init: () => connection.configure(),
    acquireConnection,
    releaseConnection: async () => release(),
    beginTransaction: () => connection.begin(),
    commitTransaction: async () => connection.commit(),
    rollbackTransaction: async () => connection.rollback(),
    destroy: async () => {
      await acquireConnection();
      connection.close();
      release();
    },
  };
}

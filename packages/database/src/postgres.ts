import { CompiledQuery, type KyselyConfig, PostgresDialect } from "kysely";
import pg from "pg";

export function postgresConfig(connectionString: string): KyselyConfig {
  const types = new pg.TypeOverrides();
  // As in SQLite. Counts and millisecond times are far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const pool = new pg.Pool({
    connectionString,
    types,
    fallback_application_name: "failform",
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  });
  // A lost connection fails the query that uses it and leaves the pool. Unheard, it would end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  // A replica that freezes in a transaction must not hold its locks for good.
  const limits = "set statement_timeout = '60s'; set idle_in_transaction_session_timeout = '60s'";
  // Most of PostgreSQL's errors do not say which server they are from, and its outage is one cause by that.
  const { host, port } = new pg.Client({ connectionString });
  const server = host.startsWith("/") ? { host: `${host}/.s.PGSQL.${port}` } : { host, port };
  const named = (error: unknown): unknown => Object.assign(Object(error), server);
  const dialect = new PostgresDialect({
    pool: {
      connect: () => pool.connect().catch((error) => Promise.reject(named(error))),
      end: () => pool.end(),
    },
    onCreateConnection: async (connection) => void (await connection.executeQuery(CompiledQuery.raw(limits))),
  });
  return { dialect, log: (event) => void (event.level === "error" && named(event.error)) };
}

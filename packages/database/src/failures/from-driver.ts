import { Failure, rootCause, toEnvelope } from "@failform/error-envelope";
import { failures } from "./table.js";

// Network errors, PostgreSQL's classes for connections, resources and shutdowns, and SQLite's equivalents.
const OUTAGE_CODE =
  /^(?:E(?:CONN\w+|PIPE|TIMEDOUT|HOSTUNREACH|NETUNREACH|NOTFOUND|AI_AGAIN)|(?:08|53|57)\w{3}|25006|SQLITE_(?:BUSY|LOCKED|FULL|IOERR)\w*)$/;
// pg gives these no code.
const OUTAGE_MESSAGE = /^(?:Connection terminated|timeout exceeded when trying to connect)|is not queryable$/;

/** `DatabaseUnavailable` if a query failed because the database is down, busy or full; otherwise null. */
export function databaseFailure(thrown: unknown): Failure | null {
  if (thrown instanceof Failure) return null;
  const cause = toEnvelope(thrown, { stack: false });
  const { code = "", message } = rootCause(cause);
  if (!OUTAGE_CODE.test(code) && !OUTAGE_MESSAGE.test(message)) return null;
  return failures.error("DatabaseUnavailable", "the database is unavailable", { cause });
}

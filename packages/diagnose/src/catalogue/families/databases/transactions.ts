import { rule } from "../../built-in-rule.js";

// Most of these name nothing, and group by their words and their place in the code.
const RELATION = /(?:in|on) relation \\?"([^"\\]+)/;

/** Clients that get in each other's way, or run out of time. */
export const transactions = [
  rule("Deadlock", {
    match: {
      postgres:
        /(?<=^|ERROR: {1,2}|pq: |[Ee]rror[:)] |Detected[:)] |40P01: )deadlock detected(?! [a-z])|SQLSTATE[ []40P01/,
      mysql: /Deadlock found when trying to get lock|ER_LOCK_DEADLOCK/,
    },
    // Ruby says the same of its threads.
    unless: /ThreadError/,
    names: RELATION,
    hint: "Run the transaction again. To prevent it, take locks in one order and keep transactions short. The server's log, or SHOW ENGINE INNODB STATUS, has both statements.",
  }),
  rule("TransactionConflict", {
    match: {
      postgres: /could not serialize access due to/,
      mysql: /Record has changed since last read in table/,
      mongodb: /Write conflict during plan execution|WriteConflict error: this operation conflicted/,
    },
    hint: "Another transaction changed the same data. Run the whole transaction again, from its start.",
  }),
  rule("LockNotAvailable", {
    match: /canceling statement due to lock timeout|could not obtain lock on (?:row in )?relation/,
    names: RELATION,
    hint: "Another session holds the lock. Find it with pg_blocking_pids() in pg_stat_activity, let it end, and try again.",
  }),
  rule("LockNotAvailable", {
    match: /Lock wait timeout exceeded|ER_LOCK_WAIT_TIMEOUT/,
    hint: "Another transaction holds the lock. Find it in information_schema.innodb_trx or SHOW PROCESSLIST, let it end, and try again.",
  }),
  rule("LockNotAvailable", {
    match: /(?<=OperationalError[:)] |[Ee]rror: |: )database is locked(?! [a-z])|SQLITE_BUSY/,
    hint: "Another connection is writing to the SQLite file. Set a busy timeout, use WAL mode, and keep transactions short.",
  }),
  rule("StatementTimeout", {
    match: {
      postgres: /canceling statement due to statement timeout/,
      mysql: /maximum statement execution time exceeded|max_statement_time exceeded/,
      mongodb: /operation exceeded time limit/,
    },
    hint: "See with EXPLAIN why it is slow, or whether it waited for a lock. Raise the limit for this session if it needs the time.",
  }),
  rule("ConnectionPoolExhausted", {
    match: {
      hikari: /Connection is not available, request timed out after/,
      sqlAlchemy: /QueuePool limit of size \d+ overflow/,
      rails: /could not obtain a (?:database )?connection (?:from the pool )?within/,
      node: /Timed out fetching a new connection from the connection pool|Timeout acquiring a connection\. The pool/,
      dotnet: /The connection pool has been exhausted|prior to obtaining a connection from the pool/,
      goRedis: /redis: connection pool timeout/,
      mongodb: /Timed out while checking out a connection from connection pool/,
    },
    hint: "The client's own pool gave no connection in time. Check that the server can be reached, then look for slow queries and connections that are never given back.",
  }),
];

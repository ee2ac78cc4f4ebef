import type { ServerKind } from "../../culprit/server.js";
import type { Wordings } from "../../patterns.js";
import { rule } from "../built-in-rule.js";
import type { CompiledRule } from "../rule.js";

const SERVERS = {
  postgres: { product: "PostgreSQL", port: "5432" },
  mysql: { product: "MySQL", port: "3306" },
  redis: { product: "Redis", port: "6379" },
} satisfies Record<string, ServerKind>;

/** A rule for each product, as its wording shows which port to assume, and what kind of server said it. */
function forEach(
  wordings: Partial<Record<keyof typeof SERVERS, Wordings>>,
  make: (fields: { match: Wordings; server: ServerKind }) => CompiledRule,
): CompiledRule[] {
  const matches = new Map(Object.entries(wordings));
  return Object.entries(SERVERS).flatMap(([product, server]) => {
    const match = matches.get(product);
    return match ? make({ match, server }) : [];
  });
}

const RESTART_HINT =
  "See in the server's log why it stopped. Clients that connect again will work once it is back.";
const PASSWORD_HINT =
  "Check the password in the client's settings, and whether it was changed on the server.";

/** PostgreSQL, MySQL and MariaDB, and Redis, in their own words and their drivers'. */
export const databases = [
  ...forEach(
    {
      postgres: [
        /the database system is shutting down|57P0[12]/,
        /terminating connection (?:due to (?:administrator|immediate|unexpected post)|because of crash)\w*/,
      ],
      mysql: /Server shutdown in progress|ER_SERVER_SHUTDOWN/,
    },
    (fields) =>
      rule("ServerShuttingDown", {
        ...fields,
        message: "the server at {address} is shutting down",
        hint: RESTART_HINT,
      }),
  ),
  ...forEach(
    {
      postgres:
        /the database system is (?:starting up|in recovery mode|not (?:yet )?accepting connections)|57P03/,
      redis: /Redis is loading the dataset in memory/,
    },
    (fields) =>
      rule("ServerStarting", {
        ...fields,
        message: "the server at {address} is still starting",
        hint: RESTART_HINT,
      }),
  ),
  ...forEach(
    {
      postgres: [
        /server closed the connection unexpectedly|SSL (?:connection has been closed unexpectedly|SYSCALL error: EOF)/,
        /Connection terminated unexpectedly|connection to server was lost|I\/O error occurred while sending to the backend/,
      ],
      mysql: /Lost connection to (?:MySQL )?server|[Ss]erver has gone away|PROTOCOL_CONNECTION_LOST/,
      redis: /Connection closed by server|(?<=^|Error: )Server closed the connection/,
    },
    (fields) =>
      rule("ServerConnectionLost", {
        ...fields,
        message: "the server at {address} closed the connection",
        hint: RESTART_HINT,
      }),
  ),
  ...forEach(
    {
      postgres: /too many clients already|remaining connection slots are reserved/,
      mysql: /Too many connections(?! [a-z]|: )|ER_CON_COUNT_ERROR/,
      redis: /max number of clients reached/,
    },
    (fields) =>
      rule("TooManyConnections", {
        ...fields,
        message: "the server at {address} has no connection free",
        hint: "Find who holds the connections. Shrink the clients' pools, put a pooler in front, or raise the limit.",
      }),
  ),
  ...forEach(
    {
      postgres: /cannot execute [A-Z ]{3,30} in a read-only transaction/,
      mysql: /running with the --(?:super-)?read-only\S* option/,
      redis: /can't write against a read only (?:replica|slave)/,
    },
    (fields) =>
      rule("ServerReadOnly", {
        ...fields,
        message: "the server at {address} takes no writes",
        hint: "It is a replica, or was made read-only. After a failover, point the client at the new primary.",
      }),
  ),
  rule("ServerOutOfMemory", {
    match: /OOM command not allowed when used memory/,
    server: SERVERS.redis,
    message: "the server at {address} has no memory left for writes",
    hint: "Raise its maxmemory, remove keys, or give it a maxmemory-policy that evicts them.",
  }),
  // Many drivers name the account, and not the server.
  rule("PasswordRejected", {
    match: /(?:password|SASL|SCRAM) authentication failed for user/,
    names: /failed for user \\?["']([^"'\\]+)/,
    message: 'PostgreSQL rejected the password of user "{name}"',
    culprit: "PostgreSQL user {name}",
    hint: PASSWORD_HINT,
  }),
  rule("PasswordRejected", {
    match: /Access denied for user \S{1,200} \(using password/,
    names: /for user \\?'([^'\\]+)/,
    message: 'MySQL rejected the password of user "{name}"',
    culprit: "MySQL user {name}",
    hint: PASSWORD_HINT,
  }),
  rule("PasswordRejected", {
    match: /WRONGPASS|NOAUTH|redis\.exceptions\.AuthenticationError|invalid username-password pair/,
    server: SERVERS.redis,
    message: "the server at {address} rejected the password",
    hint: PASSWORD_HINT,
  }),
  rule("DatabaseNotFound", {
    match: /(?<!of )database \\?"[^"]{1,100}" does not exist|Unknown database \\?'[^']{1,100}'/,
    names: /database \\?["']([^"'\\]+)/,
    message: 'database "{name}" was not found on the server',
    hint: "Create the database, or correct its name in the client's settings.",
  }),
  rule("TableNotFound", {
    match:
      /(?<!of )relation \\?"[^"]{1,100}" does not exist|Table \\?'[^']{1,100}' doesn't exist|no such table: \w+/,
    names: /(?:relation|Table) \\?["']([^"'\\]+)|no such table: ([\w.]+)/,
    hint: "Run the migrations, and check which database and schema the client uses.",
  }),
  rule("ConstraintViolated", {
    match: /violates (?:unique|foreign key|check) constraint|Duplicate entry '.{0,200}' for key/,
    names: /(?:constraint|for key) \\?["']([^"'\\]+)/,
    hint: "The database refused a row. See which code writes it, and why its values clash.",
  }),
  rule("ColumnNotFound", {
    match:
      /column \S{1,100}(?: of relation \S{1,100})? does not exist|Unknown column \\?'[^']{1,100}'|no such column: \w+/,
    names: /column:? \\?["']?([\w.]+)/,
    hint: "Run the migrations: the code is newer or older than the database's tables.",
  }),
];

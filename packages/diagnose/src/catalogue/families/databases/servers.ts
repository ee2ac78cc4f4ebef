import { rule } from "../../built-in-rule.js";
import { forEach, PASSWORD_HINT, SERVERS } from "./products.js";

const RESTART_HINT =
  "See in the server's log why it stopped. Clients that connect again will work once it is back.";

/** What any database server may say of itself, in its own words and its drivers'. */
export const servers = [
  ...forEach(
    {
      postgres: [
        /the database system is shutting down|57P0[12]/,
        /terminating connection (?:due to (?:administrator|immediate|unexpected post)|because of crash)\w*/,
      ],
      mysql: /Server shutdown in progress|ER_SERVER_SHUTDOWN/,
      mongodb: /[Ii]nterrupted at shutdown|The server is in quiesce mode/,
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
      postgres: [
        /too many clients already|remaining connection slots are reserved/,
        /too many connections for (?:role|database)|no more connections allowed \(max_client_conn\)/,
      ],
      mysql: [
        /(?<!\b(?:421|530)[ -](?:[\d.]{5,7} )?)Too many connections(?! [a-z]|: )|ER_CON_COUNT_ERROR/,
        /has exceeded the 'max_user_connections' resource|already has more than 'max_user_connections'/,
      ],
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
  rule("ServerSettingWrong", {
    match: /[Dd]atabase is uninitialized and (?:superuser password|password option) is not specified/,
    hint: "The image needs a password for its first start. Set POSTGRES_PASSWORD, MYSQL_ROOT_PASSWORD or MARIADB_ROOT_PASSWORD.",
  }),
  rule("ServerKeyFileUnusable", {
    match: {
      mongodb: /permissions on \S{1,300} are too open|Unable to acquire security key/,
      postgres: /private key file \S{1,300} has group or world access/,
    },
    hint: "The key file must belong to the user that reads it, and be closed to all others: `chown` it, and `chmod 400` it. For a mounted secret, copy it first.",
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
];

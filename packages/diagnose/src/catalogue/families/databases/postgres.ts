import { rule } from "../../built-in-rule.js";
import { SERVERS } from "./products.js";

const SLOT = /replication slot \\?"([^"\\]+)/;
const SERVER = { server: SERVERS.postgres, culprit: "{address}" };
const OBJECT = /(?:permission denied for|must be owner of) (?:\w+ )?\w+ \\?"?([\w.$-]*\w)(?=\\?"|$|\W)/;

const logins = [
  rule("LoginRefused", {
    match: /no pg_hba\.conf entry for|pg_hba\.conf rejects (?:replication )?connection/,
    names: /, user \\?"([^"\\]+)/,
    culprit: "PostgreSQL user {name}",
    hint: 'Add a line for this address, user and database to pg_hba.conf, and reload. If it says "no encryption" or "SSL off", first try sslmode=require.',
  }),
  rule("LoginRefused", {
    match: /(?:Peer|Ident) authentication failed for user/,
    names: /failed for user \\?"([^"\\]+)/,
    culprit: "PostgreSQL user {name}",
    hint: "pg_hba.conf wants the system's user to have the role's name. Run as that user, or change the method to scram-sha-256.",
  }),
  rule("LoginRefused", {
    match: /role \\?"[^"]{1,100}" is not permitted to log in/,
    names: /role \\?"([^"\\]+)/,
    culprit: "PostgreSQL user {name}",
    hint: "Connect as another role, or run `ALTER ROLE {name|NAME} LOGIN`.",
  }),
  rule("PasswordMissing", {
    match:
      /fe_sendauth: no password supplied|client password must be a string|authentication, but no password was provided/,
    ...SERVER,
    hint: "Give the client a password, in its settings, PGPASSWORD or ~/.pgpass. The variable that should hold it may be empty.",
  }),
  rule("ClientIncompatible", {
    match:
      /server does not support SSL, but SSL was required|SSL is not enabled on the server|The server does not support SSL/,
    ...SERVER,
    hint: "Turn on `ssl` on the server or, on a network that you trust, connect with sslmode=disable.",
  }),
  rule("ClientIncompatible", {
    match:
      /SCRAM authentication requires libpq version|authentication (?:method|type) 10 (?:is )?not supported/,
    ...SERVER,
    hint: "The driver is too old for SCRAM passwords. Upgrade it, or its libpq.",
  }),
  rule("ClientIncompatible", {
    match: /aborting because of server version mismatch|unsupported version \([\d.]+\) in file header/,
    culprit: "PostgreSQL client tools",
    hint: "Use a pg_dump and a pg_restore that are at least as new as the server, and as the pg_dump that made the file.",
  }),
  rule("RoleNotFound", {
    match: /(?<!\w )role \\?"[^"]{1,100}" does not exist(?!, skipping)/,
    names: /role \\?"([^"\\]+)/,
    hint: "Create the role, or connect as another with -U. To restore a dump without its roles, use --no-owner and --no-acl.",
  }),
  rule("PrivilegeMissing", {
    match: [
      /permission denied for (?:table|relation|schema|database|sequence|function|(?:materialized )?view|tablespace|language)/,
      /permission denied to (?:create (?:database|role|extension)|set (?:parameter|role)|(?:alter|drop|grant) role)/,
      /must be owner of (?:table|relation|schema|database|sequence|function|view|extension|type|index)/,
      /must be superuser (?:to (?:create|alter|drop|COPY)|or (?:a member|have|replication))|new row violates row-level security policy/,
    ],
    names: OBJECT,
    hint: "GRANT the role what it needs, or run this as the object's owner; psql's \\dp and \\du show who has what. Since PostgreSQL 15, creating in schema public needs a grant too.",
  }),
];

const replication = [
  rule("ReplicationLogGone", {
    match: [
      /requested WAL segment \w{0,24} ?has already been removed/,
      /can(?:not| no longer) (?:read|get changes) from (?:logical )?replication slot|can no longer access replication slot/,
    ],
    names: SLOT,
    hint: "The WAL that it needs is gone. Restore that from the archive, or copy the data afresh. A slot, wal_keep_size and max_slot_wal_keep_size decide how much is kept.",
  }),
  rule("ReplicationSlotInUse", {
    match: /replication slot \\?"[^"]{1,100}" is active for PID/,
    names: SLOT,
    hint: "Another consumer holds the slot, or its session has not timed out yet. See pg_stat_replication, and give each consumer a slot of its own.",
  }),
  rule("ReplicationSlotNotFound", {
    match: /replication slot \\?"[^"]{1,100}" does not exist/,
    names: SLOT,
    hint: "Create the slot on the primary, or correct its name. A failover or an upgrade may not keep slots.",
  }),
  rule("ServerSettingWrong", {
    match: [
      /all replication slots are in use|number of requested standby connections exceeds max_wal_senders/,
      /logical decoding requires \\?"?wal_level/,
    ],
    ...SERVER,
    hint: "Set wal_level, max_replication_slots or max_wal_senders as the message asks, and restart. pg_replication_slots may show a slot that can be dropped.",
  }),
  rule("TransactionConflict", {
    match: /(?:canceling statement|terminating connection) due to conflict with recovery/,
    ...SERVER,
    hint: "The standby had to replay changes that the query was reading. Run it again, or set hot_standby_feedback or a longer max_standby_streaming_delay.",
  }),
  rule("WalArchivingFailed", {
    match: /archiving (?:write-ahead|transaction) log file \S{1,60} failed too many times/,
    culprit: "PostgreSQL archive_command",
    hint: "Run archive_command by hand, as the server's user, to see why it fails. WAL fills the disk until it works.",
  }),
];

const dataDirectory = [
  rule("DataVersionMismatch", {
    match: /database files are incompatible with server|data directory was initialized by PostgreSQL version/,
    culprit: "PostgreSQL data directory",
    hint: "Start the major version that made the data (see its PG_VERSION), then move to the new one with pg_upgrade, or a dump and a restore.",
  }),
  rule("DataDirectoryInUse", {
    match: /lock file \\?"postmaster\.pid\\?" already exists/,
    culprit: "PostgreSQL data directory",
    hint: "Another server may be running on this data. Stop it. Remove postmaster.pid only if you are sure that none is.",
  }),
  rule("DataDirectoryUnusable", {
    match:
      /data directory \\?"[^"]{1,300}" has (?:wrong ownership|invalid permissions|group or world access)/,
    names: /data directory \\?"([^"\\]+)/,
    hint: "The server's user must own {name|the directory}, with mode 0700 or 0750. On a volume, put PGDATA in a folder below the mount.",
  }),
  rule("DataDirectoryUnusable", {
    match: /initdb: (?:error: )?directory \\?"[^"]{1,300}" exists but is not empty/,
    names: /directory \\?"([^"\\]+)/,
    hint: "See what {name|the directory} holds before you remove anything. If it is a mount with lost+found, put PGDATA in a folder below it.",
  }),
  rule("DataCorrupt", {
    match:
      /could not locate a valid checkpoint record|invalid page in block \d+ of relation|missing chunk number \d+ for toast value/,
    culprit: "PostgreSQL data directory",
    hint: "Copy the data directory before anything else, check the disk, and restore from a backup. pg_resetwal is a last resort, and loses data.",
  }),
];

/** PostgreSQL's own faults. */
export const postgres = [
  ...logins,
  ...replication,
  ...dataDirectory,
  rule("LockNotAvailable", {
    match: /database \\?"[^"]{1,100}" is being accessed by other users/,
    names: /database \\?"([^"\\]+)/,
    hint: "Stop the clients of {name|the database}, or end their sessions with pg_terminate_backend(), and try again.",
  }),
  rule("ClientIncompatible", {
    match: /prepared statement \\?"[^"]{1,100}" (?:already exists|does not exist)/,
    ...SERVER,
    hint: "Most often a pooler in transaction mode is between them. Turn off the driver's prepared statements, or set PgBouncer's max_prepared_statements.",
  }),
  rule("StatementTimeout", {
    match: /terminating connection due to idle-in-transaction timeout/,
    hint: "The client left a transaction open and did nothing. Commit sooner, or raise idle_in_transaction_session_timeout.",
  }),
  rule("StorageLimitReached", {
    match: /database is not accepting commands .{0,60}to avoid wraparound data loss/,
    culprit: "PostgreSQL transaction ids",
    hint: "Transaction ids have run out. End old transactions, drop stale replication slots, and VACUUM the database that it names.",
  }),
  rule("ExtensionMissing", {
    match:
      /(?<=ERROR: {1,2}|pq: |error: |Supported[:)] )extension \S{1,100} is not available|[Cc]ould not open extension control file/,
    names: /extension \\?"([\w-]+)|\/([\w-]+)\.control/,
    hint: "Install the package of {name|the extension} for this major version on the server itself, or use an image that has it.",
  }),
  rule("ServerSettingWrong", {
    match: /unrecognized configuration parameter \\?"[^"]{1,100}"/,
    names: /configuration parameter \\?"([^"\\]+)/,
    hint: "This version of PostgreSQL has no setting {name|of that name}. Correct or remove it; a dump made by a newer pg_dump may set one.",
  }),
];

import { rule } from "../../built-in-rule.js";
import { SERVERS } from "./products.js";

const SERVER = { server: SERVERS.mysql, culprit: "{address}" };
const DATA = "MySQL data directory";

/** MySQL's and MariaDB's own faults. */
export const mysql = [
  rule("PrivilegeMissing", {
    match: [
      /command denied to user \\?'|Access denied for user \S{1,200} to database/,
      /Access denied; you need \(at least one of\)|You do not have the SUPER privilege/,
    ],
    names: /(?:(\w+) command denied to|for) user \\?'([^'\\]*)|of\) the ([A-Z_]+)/,
    hint: "GRANT the account what the message names. SHOW GRANTS lists what it has, and the host is part of its name.",
  }),
  rule("ConnectionFailed", {
    match: /Communications link failure/,
    ...SERVER,
    hint: "The driver did not reach MySQL, or lost it. Check that it runs, the URL's host and port, and that the pool closes idle connections before wait_timeout.",
  }),
  rule("LoginRefused", {
    match: /is not allowed to connect to this (?:MySQL|MariaDB) server/,
    ...SERVER,
    hint: "No account matches the client's address. Create one whose host does, such as 'app'@'10.%'.",
  }),
  rule("LoginRefused", {
    match: /is blocked because of many connection errors/,
    ...SERVER,
    hint: "Run `mysqladmin flush-hosts`, and find what drops its connections half way, such as a TCP health check.",
  }),
  rule("LoginRefused", {
    match: /1698\W.{0,20}Access denied for user/,
    names: /for user \\?'([^'\\]+)/,
    culprit: "MySQL user {name}",
    hint: "The account logs in by the socket, as the system's user of that name. Run as that user, or use an account that has a password.",
  }),
  rule("ClientIncompatible", {
    match: [
      /Client does not support authentication protocol requested by server|Public Key Retrieval is not allowed/,
      /[Pp]lugin '?caching_sha2_password'? (?:cannot be loaded|could not be loaded|is not supported)/,
      /Plugin 'mysql_native_password' is not loaded|authentication method unknown to the client/,
    ],
    ...SERVER,
    hint: "The client and the account share no way to log in. Use a driver and an account with caching_sha2_password, and connect over TLS.",
  }),
  rule("ClientIncompatible", {
    match: /Connections using insecure transport are prohibited/,
    ...SERVER,
    hint: "The server has require_secure_transport on. Connect with TLS.",
  }),
  rule("ClientIncompatible", {
    match: /Unknown collation: \\?'\w{1,60}/,
    names: /Unknown collation: \\?'(\w+)/,
    hint: "The dump or the client is for another version, or for MySQL and not MariaDB. Replace {name|the collation} with one in SHOW COLLATION.",
  }),
  rule("RecordTooLarge", {
    match: /packet bigger than \\?'max_allowed_packet|Packet for query is too large|ER_NET_PACKET_TOO_LARGE/,
    culprit: "MySQL max_allowed_packet",
    hint: "Raise max_allowed_packet on both the server and the client, or send less at once.",
  }),
  rule("RecordTooLarge", {
    match: /Specified key was too long; max key length|Row size too large(?:\. The maximum| \(>)/,
    hint: "Shorten the columns, index only a prefix, or use ROW_FORMAT=DYNAMIC. In utf8mb4 a character counts as four bytes.",
  }),
  rule("ReplicationLogGone", {
    match:
      /Could not find first log file name in binary log index|(?:master|source) (?:has )?purged (?:required )?binary logs/,
    culprit: "MySQL binary log",
    hint: "The source no longer has the binary logs that it needs. Copy the data afresh, and raise binlog_expire_logs_seconds.",
  }),
  rule("StorageLimitReached", {
    match: /The table \\?'[^']{1,200}' is full/,
    names: /The table \\?'([^'\\#]+)/,
    hint: "Check the free space of the data directory and of tmpdir. For a table in memory, raise max_heap_table_size or temptable_max_mmap.",
  }),
  rule("DataVersionMismatch", {
    match:
      /Invalid MySQL server (?:down|up)grade|Unsupported redo log format|Upgrade (?:is not supported )?after a crash/,
    culprit: DATA,
    hint: "Start the version that wrote the data, and stop it cleanly. Then upgrade one release series at a time, or dump and restore.",
  }),
  rule("DataDirectoryInUse", {
    match: /Unable to lock \S{1,200} error: 11|Can't lock aria control file/,
    culprit: DATA,
    hint: "Another server is running on this data, such as the old pod of a rolling update. Stop it first.",
  }),
  rule("DataCorrupt", {
    match: /is marked as crashed and (?:should be repaired|last)|Database page corruption on disk/,
    names: /Table \\?'([^'\\]+)/,
    culprit: `{name} | ${DATA}`,
    hint: "Copy the data directory first, and check the disk. REPAIR TABLE mends MyISAM and Aria; for InnoDB, restore from a backup.",
  }),
];

import { rule } from "../../built-in-rule.js";
import { SERVERS } from "./products.js";

const SERVER = { server: SERVERS.redis, culprit: "{address}" };

/** Redis's and Valkey's own faults. Some drivers drop the code that an error starts with. */
export const redis = [
  rule("PersistenceFailed", {
    match: /is configured to save RDB snapshots, but|MISCONF Errors writing to the AOF file/,
    ...SERVER,
    hint: "It refuses writes because it cannot save. Its log says why: most often a full disk, a `dir` that it may not write to, or no memory to fork.",
  }),
  rule("ClusterUnavailable", {
    match: /CLUSTERDOWN (?:The cluster is down|Hash slot not served)|ClusterDownError: /,
    ...SERVER,
    hint: "Some slots have no working primary. `redis-cli --cluster check` shows which. Bring that node back, fail over, or assign the slots.",
  }),
  rule("NoLeader", {
    match:
      /MASTERDOWN Link with MASTER is down|No master found for \\?'|[Aa]ll sentinels (?:specified in configuration )?are unreachable/,
    ...SERVER,
    hint: "No primary can be reached. Look at `INFO replication` and at the sentinels, and check the name of the primary in the client's settings.",
  }),
  rule("ConnectionFailed", {
    match: /Reached the max retries per request limit/,
    ...SERVER,
    hint: "ioredis could not reach the server. Check that it runs, its host and port, and whether it wants TLS.",
  }),
  rule("NotEnoughReplicas", {
    match: /Not enough good (?:replicas|slaves) to write/,
    ...SERVER,
    hint: "Fewer replicas are in step than min-replicas-to-write. `INFO replication` shows them.",
  }),
  rule("ServerBusy", {
    match: /(?:Redis|Valkey) is busy running a (?:script|module command)/,
    ...SERVER,
    hint: "A script blocks the server. Wait for it, or stop it with SCRIPT KILL or FUNCTION KILL if it has not written yet.",
  }),
  rule("CommandRejected", {
    match: /Keys in request don't hash to the same slot/,
    hint: "In a cluster, one command's keys must be in one slot. Give them the same hash tag in braces, or send a command for each.",
  }),
  rule("CommandRejected", {
    match: /Operation against a key holding the wrong kind of value/,
    hint: "The key holds another type, which `TYPE key` shows. Use that type's commands, or another key.",
  }),
  rule("CommandRejected", {
    match: /ERR unknown command \\?['`]|unknown command \S{1,60} with args beginning with/,
    names: /unknown command \\?['`]([\w.|-]+)/,
    hint: "The server is too old for {name|the command}, lacks its module, or has it turned off, as managed ones do with CONFIG.",
  }),
  rule("ClientIncompatible", {
    match: /MOVED \d{1,5} \S{1,260}:\d+|SELECT is not allowed in cluster mode/,
    hint: "The server is part of a cluster. Use the driver's cluster client, or `redis-cli -c`, and only database 0.",
  }),
  rule("ClientIncompatible", {
    match:
      /called without any password configured for the default user|Client sent AUTH, but no password is set/,
    ...SERVER,
    hint: "The client sends a password and the server has none. Set requirepass, or take the password out of the client's settings.",
  }),
  rule("LoginRefused", {
    match: /(?:Redis|Valkey) is running in protected mode/,
    ...SERVER,
    hint: "With no password, it takes clients only from its own machine. Set requirepass or an ACL user.",
  }),
  rule("PrivilegeMissing", {
    match: /NOPERM (?:this user|User|No permissions)|has no permissions to run the \\?'/,
    names: /to run the \\?'([\w|.-]+)/,
    hint: "Allow the command, key or channel to the user with ACL SETUSER. ACL LOG shows what was denied.",
  }),
  rule("DataVersionMismatch", {
    match: /Can't handle RDB format version/,
    culprit: "Redis data file",
    hint: "A newer version wrote the file. Run that version, or move the file away if its data can be lost.",
  }),
  rule("DataCorrupt", {
    match: /Bad file format reading the append only file/,
    culprit: "Redis data file",
    hint: "Copy the file, then run `redis-check-aof --fix` on it, which drops all after the damage.",
  }),
];

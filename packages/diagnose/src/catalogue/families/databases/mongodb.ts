import { rule } from "../../built-in-rule.js";
import { SERVERS } from "./products.js";

const SERVER = { server: SERVERS.mongodb, culprit: "{address}" };
const DATA = "MongoDB data directory";

/** MongoDB's own faults. Where a driver says why it reached no server, the network's rules have that first. */
export const mongodb = [
  rule("NoLeader", {
    match: [
      /No primary available for writes|No replica set members match selector/,
      /NotWritablePrimary|NotPrimaryNoSecondaryOk|PrimarySteppedDown|InterruptedDueToReplStateChange/,
      /not (?:primary|master) and (?:secondaryOk|slaveOk)=false|(?<=(?:Mongo\w{0,20}|Primary|Master)Error: )not (?:primary|master)/,
    ],
    ...SERVER,
    hint: "`rs.status()` shows whether there is a primary; an election takes seconds. Name the replica set and all its members in the URI, by names that the client can reach.",
  }),
  rule("PasswordRejected", {
    match: [
      /Mongo\w{0,20}Error: Authentication failed|OperationFailure: Authentication failed|bad auth ?: [Aa]uthentication failed/,
      /error 18 \(AuthenticationFailed\)|Exception authenticating MongoCredential|\(AuthenticationFailed\) Authentication failed\./,
    ],
    ...SERVER,
    hint: "Check the user and the password, which must be percent-encoded in a URI, and that authSource is the database where the user was made.",
  }),
  rule("ConnectionFailed", {
    match: [
      /Server selection timed out after \d+|server selection error: (?:server selection timeout|context deadline)/,
      /Timed out (?:after \d+ ms )?while waiting (?:for a server that matches|to connect\. Client view)/,
      /A timeout occurr?ed after \d+ms selecting a server|Could not connect to any servers in your MongoDB Atlas/,
      /` buffering timed out after \d+ms/,
      /ServerSelectionTimeoutError: \S{1,260} timed out/,
    ],
    ...SERVER,
    hint: "The driver found no MongoDB server in time. Check that it runs, the URI and its TLS settings, and the firewall or Atlas's IP access list.",
  }),
  rule("PasswordMissing", {
    match: /[Cc]ommand \w{1,40} requires authentication/,
    ...SERVER,
    hint: "The client did not log in. Put the user, the password and authSource in its URI.",
  }),
  rule("PrivilegeMissing", {
    match: /not authorized on \S{1,100} to execute command|user is not allowed to do action \[/,
    names: /not authorized on (\S+) to execute command \{ (\w+)|do action \[(\w+)\] on \[([^\]]+)/,
    hint: "Give the user a role on that database with `db.grantRolesToUser`, and check which database the URI names.",
  }),
  rule("ConstraintViolated", {
    match: /E11000 duplicate key error/,
    names: /(?:collection: (\S+) )?index: (\S+)/,
    hint: "A unique index already has that value. Upsert instead, or see why it is written twice. A missing field counts as null.",
  }),
  rule("SchemaObjectExists", {
    match:
      /An existing index has the same name as the requested index|[Ii]ndex already exists with (?:a )?different (?:name|options)/,
    names: /name: \\?"?([\w.$-]+)/,
    hint: "An index with those keys or that name has other options. Drop it first, or ask for the same one.",
  }),
  rule("RecordTooLarge", {
    match:
      /BSON document too large|BSONObj size: \d+ \S{1,20} is invalid|Resulting document after update is larger than/,
    hint: "A document may have at most 16 MB. Split it, or keep its large parts in GridFS.",
  }),
  rule("ReplicationLogGone", {
    match: /resume point may no longer be in the oplog|[Tt]oo stale to catch up/,
    culprit: "MongoDB oplog",
    hint: "The oplog no longer reaches back that far. Copy the data afresh, and enlarge the oplog with replSetResizeOplog.",
  }),
  rule("ClientIncompatible", {
    match:
      /Transaction numbers are only allowed on a replica set member|stage is only supported on replica sets/,
    ...SERVER,
    hint: "Transactions and change streams need a replica set, and one member is enough: start with --replSet, and run `rs.initiate()`.",
  }),
  rule("ClientIncompatible", {
    match: /reports (?:maximum |minimum )?wire version \d+, but|Unsupported OP_QUERY command/,
    ...SERVER,
    hint: "The driver and the server are too many versions apart. Upgrade the older one.",
  }),
  rule("DataVersionMismatch", {
    match:
      /(?:Invalid|invalid) (?:value for )?featureCompatibilityVersion|This version of MongoDB is too recent to start up/,
    culprit: DATA,
    hint: "Start the version that wrote the data. Then upgrade one major version at a time, with setFeatureCompatibilityVersion after each.",
  }),
  rule("DataDirectoryInUse", {
    match: /Another mongod instance is already running on/,
    culprit: DATA,
    hint: "Another mongod is running on this data. Stop it, or give this one its own dbPath.",
  }),
];

import { mistake, passingOutage } from "./outlooks.js";

/** The part of the table that is about databases and clouds. */
export const serviceFailures = {
  // Databases
  ServerShuttingDown: { ...passingOutage, meaning: "The database server is stopping, or ended the session" },
  ServerStarting: { ...passingOutage, meaning: "The database server is starting, or recovering" },
  ServerConnectionLost: { ...passingOutage, meaning: "The database server closed an open connection" },
  TooManyConnections: { ...passingOutage, meaning: "The database server is at its limit of connections" },
  ServerReadOnly: { fault: "infrastructure", meaning: "The database server takes no writes" },
  ServerOutOfMemory: {
    fault: "infrastructure",
    meaning: "Redis is at its limit of memory, and refuses writes",
  },
  PasswordRejected: { ...mistake, meaning: "The database server refused the password" },
  DatabaseNotFound: { ...mistake, meaning: "The server has no such database" },
  TableNotFound: { ...mistake, meaning: "The database has no such table" },
  ConstraintViolated: { ...mistake, meaning: "A row breaks a unique, foreign key or check constraint" },
  ColumnNotFound: { ...mistake, meaning: "The table has no such column" },
} as const;

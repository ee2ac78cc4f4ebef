import { FailureTable } from "@failform/runtime/failure-table";

export const title = "Databases";

export const failures = new FailureTable({
  InvalidDatabaseUrl: {
    phase: "input",
    fault: "user",
    meaning:
      "`--database` is neither `sqlite:PATH` nor a PostgreSQL URL, or has no tables for `--rotate-key`",
  },
  DatabaseOpenFailed: { phase: "start", meaning: "It could not be opened. The cause is the driver's" },
  DatabaseTooNew: {
    phase: "start",
    fault: "user",
    retryable: false,
    meaning: "A newer version wrote it. Nothing was changed",
  },
  MigrationFailed: { phase: "start", meaning: "Its tables could not be upgraded. Nothing was changed" },
  DatabaseUnavailable: {
    phase: "store",
    fault: "infrastructure",
    retryable: true,
    meaning: "It is down, busy or full",
  },
});

import { FailureTable } from "@failform/runtime/failure-table";

export const title = "The `failform` command";

export const failures = new FailureTable({
  InvalidEnvelope: {
    phase: "validate",
    fault: "user",
    meaning: "A file given to `failform validate` breaks the schema",
  },
  InvalidInboxSetting: {
    phase: "input",
    fault: "user",
    meaning: "`failform inbox` lacks a token that it needs",
  },
  ReportsUndelivered: {
    phase: "report",
    meaning: "`failform flush` left reports in the spool. Its cause says why",
  },
  ReportsRefused: {
    phase: "report",
    meaning:
      "`failform flush` left reports that a destination refused set aside in the spool. Its excerpt lists the latest",
  },
  ReportsDropped: {
    phase: "report",
    meaning:
      "`failform flush` gave up reports that were damaged, or that a collector discarded in a partial success",
  },
});

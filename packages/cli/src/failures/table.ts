import { FailureTable } from "@failform/runtime/failure-table";

export const title = "The `failform` command";

export const failures = new FailureTable({
  InvalidEnvelope: { phase: "validate", fault: "user", meaning: "From `validate`: a file breaks the schema" },
  InvalidInboxSetting: { phase: "input", fault: "user", meaning: "From `inbox`: a token is missing" },
  TestCallFailed: { phase: "report", meaning: "From `inbox --test`: a call did not arrive" },
  ReportsUndelivered: { phase: "report", meaning: "From `flush`: some are still in the spool" },
  ReportsRefused: { phase: "report", meaning: "From `flush`: some stay set aside, as its excerpt lists" },
  ReportsDropped: { phase: "report", meaning: "From `flush`: some were damaged, or discarded on arrival" },
});

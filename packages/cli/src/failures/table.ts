import { FailureTable } from "@failform/runtime/failure-table";

export const title = "The `failform` command";

export const failures = new FailureTable({
  InvalidEnvelope: { phase: "validate", fault: "user", meaning: "From `validate`: a file breaks the schema" },
  InvalidInboxSetting: { phase: "input", fault: "user", meaning: "From `inbox`: a token is missing" },
  TestCallFailed: { phase: "report", meaning: "From `inbox --test`: a call did not arrive" },
  InboxUnreachable: {
    fault: "infrastructure",
    retryable: true,
    meaning: "From `causes`: the inbox cannot be reached, or does not answer in time",
  },
  InboxFailed: {
    fault: "infrastructure",
    meaning: "From `causes`: the inbox, or a proxy before it, answered with an error",
  },
  NotAnInbox: { fault: "user", meaning: "From `causes`: what answers is no inbox, or too old a one" },
  InboxAccessDenied: { fault: "user", meaning: "From `causes`: the read token is missing or wrong" },
  NoSuchCause: {
    fault: "user",
    meaning: "From `causes`: no cause has that fingerprint, or not in that environment",
  },
  ChangeLost: { phase: "report", meaning: "From `change`: it could be neither delivered nor spooled" },
  ReportsUndelivered: { phase: "report", meaning: "From `flush`: some are still in the spool" },
  ReportsRefused: { phase: "report", meaning: "From `flush`: some stay set aside, as its excerpt lists" },
  ReportsDropped: { phase: "report", meaning: "From `flush`: some were damaged, or discarded on arrival" },
});

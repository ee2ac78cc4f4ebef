import { FailureTable } from "@failform/runtime/failure-table";

export const title = "Every executable";

export const failures = new FailureTable({
  InvalidUsage: { phase: "input", fault: "user", meaning: "A flag or argument is wrong" },
  InvalidInput: { phase: "input", fault: "user", meaning: "A file is unreadable, or wrong at `details`" },
  Interrupted: { meaning: "The process received SIGINT, SIGTERM or SIGHUP" },
  OutputFailed: { meaning: "The result could not be written to stdout" },
  ListenFailed: { phase: "start", meaning: "A server cannot use its address" },
  InternalError: { fault: "internal", meaning: "A bug in Failform" },
});

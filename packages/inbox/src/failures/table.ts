import { FailureTable } from "@failform/runtime/failure-table";

export const title = "The inbox";

export const failures = new FailureTable({
  InvalidInboxSetting: {
    phase: "input",
    fault: "user",
    meaning: "A token, origin, webhook, route or limit cannot work",
  },
  Panic: { meaning: "A Go runtime error, whichever type an SDK gives it" },
  LoggedError: { meaning: "A message that a service sent through Sentry's or OpenTelemetry's SDK" },
  SpanFailed: { meaning: "An OpenTelemetry span that failed, and recorded no exception" },
});

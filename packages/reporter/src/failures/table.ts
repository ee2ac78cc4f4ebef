import { FailureTable } from "@failform/runtime/failure-table";

export const title = "Reporting";

export const failures = new FailureTable({
  InvalidDestination: {
    phase: "report",
    fault: "user",
    meaning: "A URL, token or OTLP header cannot work. Executables show it as `InvalidUsage`",
  },
  InvalidReportSource: {
    phase: "report",
    fault: "user",
    meaning: "`source` is empty, too long or no name or URI",
  },
  DeliveryRefused: {
    meaning:
      "A destination answered with an error, and `code` is the HTTP status; or its URL is wrong about TLS",
  },
  DeliveryTimeout: { meaning: "A destination did not answer, or time ran out before everything was sent" },
  SpoolBusy: { meaning: "Another process was delivering from the same spool" },
  HttpError: {
    meaning: "From `causeFromResponse`: another service answered with the error status in `code`",
  },
});

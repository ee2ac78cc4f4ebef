import { FailureTable } from "@failform/runtime/failure-table";

export const title = "Reporting";

const setting = { phase: "report", fault: "user" } as const;

export const failures = new FailureTable({
  InvalidDestination: { ...setting, meaning: "A URL, token or header is bad. `InvalidUsage` for a flag" },
  InvalidReportSource: { ...setting, meaning: "`source` is empty, too long or no name or URI" },
  DeliveryRefused: { meaning: "A destination answered with the status in `code`, or disagrees about TLS" },
  DeliveryTimeout: { meaning: "A destination did not answer, or time ran out before everything was sent" },
  SpoolBusy: { meaning: "Another process was delivering from the same spool" },
  HttpError: { meaning: "From `causeFromResponse`: another service answered with the status in `code`" },
});

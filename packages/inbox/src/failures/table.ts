import { FailureTable } from "@failform/runtime/failure-table";

export const title = "The inbox";

export const failures = new FailureTable({
  InvalidInboxSetting: {
    phase: "input",
    fault: "user",
    meaning: "The inbox's tokens, webhook, retention or backlog limit cannot work",
  },
});

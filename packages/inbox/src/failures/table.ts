import { FailureTable } from "@failform/runtime/failure-table";

export const title = "The inbox";

export const failures = new FailureTable({
  InvalidInboxSetting: { phase: "input", fault: "user", meaning: "A token, webhook or limit cannot work" },
});

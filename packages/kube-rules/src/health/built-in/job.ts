import { deadlineExceeded } from "../../diagnosis/rules/loss.js";
import { failures } from "../../failures/table.js";
import { at, conditionAt, numberAt } from "../fields.js";
import { failed, type Health, pending, ready } from "../verdict.js";

export function job(object: object): Health {
  if (conditionAt(object, "Complete")) return ready("has completed");
  const gaveUp = conditionAt(object, "Failed") ?? conditionAt(object, "FailureTarget");
  if (!gaveUp) {
    if (at(object, "spec", "suspend")) return pending("is suspended");
    const succeeded = numberAt(object, "status", "succeeded") ?? 0;
    return pending(`${succeeded} of ${numberAt(object, "spec", "completions") ?? 1} completed`);
  }
  const seconds = numberAt(object, "spec", "activeDeadlineSeconds");
  const failure =
    gaveUp.reason === "DeadlineExceeded" && seconds
      ? deadlineExceeded("job", seconds)
      : failures.envelope("JobFailed", gaveUp.message || "the job failed", {
          code: gaveUp.reason || undefined,
        });
  return failed(failure, { isFinal: true, since: gaveUp.since });
}

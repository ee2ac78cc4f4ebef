import { field } from "../json.js";
import type { Transport } from "./destination.js";
import { checkHeaderValue, judge, post } from "./post.js";

/** The CloudEvents HTTP binding: structured mode for one report, batched mode for more. */
export function cloudEvents(url: URL, token?: string): Transport {
  // Credentials in the URL become Basic authorization, and are the more specific choice.
  const authorization = token && !url.username && `Bearer ${checkHeaderValue(token, "the report token")}`;
  return {
    batchSize: 100,
    secrets: token ? [token] : [],
    async send(reports, signal) {
      const isBatch = reports.length > 1;
      const headers = {
        "content-type": `application/cloudevents${isBatch ? "-batch" : ""}+json; charset=utf-8`,
        ...(authorization ? { authorization } : {}),
      };
      const answer = await post(url, headers, JSON.stringify(isBatch ? reports : reports[0]), signal);
      const outcome = judge(answer);
      // Batched mode is optional for a receiver. A refused batch is sent again one by one.
      if (outcome.kind !== "delivered") {
        return isBatch && answer.status === 415 ? { ...outcome, kind: "refused" } : outcome;
      }
      // How the inbox names the items of a batch that it did not take.
      const rejected = field(answer.body, "rejected");
      if (!Array.isArray(rejected) || rejected.length === 0) return outcome;
      return {
        ...outcome,
        refusals: { count: rejected.length, reason: String(field(rejected[0], "detail")) },
      };
    },
  };
}

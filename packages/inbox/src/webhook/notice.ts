import { randomUUID } from "node:crypto";
import { summarize } from "@failform/error-envelope";
import type { Opening } from "../store/causes.js";
import { failuresIn } from "../store/counts.js";

/** The body of a webhook call. `id` stays the same when the call is retried. */
export function noticeOf({ event, cause, arrival, rows }: Opening): string {
  const { fingerprint, name, message, hint } = cause;
  const count = failuresIn(rows);
  const times = count > rows.length ? ` (${count.toLocaleString("en")} failures)` : "";
  const headline = `${event === "cause.opened" ? "New" : "Reopened"} cause in ${arrival.row.source}: ${summarize(arrival.root)}${times}`;
  // Chat services show `text`, and would read <!channel> or <link|label> in it as markup.
  const text = headline.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return JSON.stringify({
    id: randomUUID(),
    event,
    text,
    cause: { fingerprint, name, message, hint, count },
    report: JSON.parse(arrival.row.report),
  });
}

import { randomUUID } from "node:crypto";
import { summarize } from "@failform/error-envelope";
import type { Opening } from "./causes.js";
import { failuresIn } from "./counts.js";
import { chunks, type Queries } from "./tables.js";

/** Queues a webhook call for each opening, in the transaction of its report. */
export async function queueNotices(db: Queries, openings: Opening[]): Promise<void> {
  const now = Date.now();
  const notices = openings.map((opening) => ({ created: now, due: now, attempts: 0, body: bodyOf(opening) }));
  for (const chunk of chunks(notices)) await db.insertInto("inbox_notices").values(chunk).execute();
}

/** `id` stays the same when the call is retried. */
function bodyOf({ event, cause, arrival, rows }: Opening): string {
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

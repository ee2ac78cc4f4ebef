import { randomUUID } from "node:crypto";
import { summarize } from "@failform/error-envelope";
import type { Selectable } from "kysely";
import type { Opening } from "./causes.js";
import { failuresIn } from "./counts.js";
import { chunks, type Queries, type Store, type Tables, write } from "./tables.js";

type Notice = Selectable<Tables["inbox_notices"]>;

/** Queues a webhook call for each opening, in the transaction of its report. */
export async function queueNotices(db: Queries, openings: Opening[]): Promise<void> {
  const now = Date.now();
  const notices = openings.map((opening) => ({ created: now, due: now, attempts: 0, body: bodyOf(opening) }));
  for (const chunk of chunks(notices)) await db.insertInto("inbox_notices").values(chunk).execute();
}

/** The call that has been due for longest, which no other replica then makes for `leaseMs`. */
export function claimNotice(store: Store, leaseMs: number): Promise<Notice | undefined> {
  return write(store, async ({ db }) => {
    const due = db.selectFrom("inbox_notices").selectAll().where("due", "<=", Date.now());
    const notice = await due.orderBy("due").orderBy("seq").limit(1).executeTakeFirst();
    if (notice) await postponeNotice(db, notice.seq, leaseMs, notice.attempts);
    return notice;
  });
}

export async function postponeNotice(db: Queries, seq: number, ms: number, attempts: number): Promise<void> {
  const changes = { due: Date.now() + ms, attempts };
  await db.updateTable("inbox_notices").set(changes).where("seq", "=", seq).execute();
}

export async function removeNotice(db: Queries, seq: number): Promise<void> {
  await db.deleteFrom("inbox_notices").where("seq", "=", seq).execute();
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

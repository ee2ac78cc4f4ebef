import { sql } from "kysely";
import type { Store } from "./tables.js";

/** Takes out of the text index what only expired reports had. Call it in the transaction that removed these. */
export async function expireEntries({ db }: Store, removedSeqs: number[]): Promise<void> {
  const later = db
    .selectFrom("inbox_reports")
    .select("seq")
    .where("seq", ">", Math.max(...removedSeqs));
  // SQLite gives the `seq` of its last report out again once that is gone. Few reports are left by then.
  const restarts = !(await later.orderBy("seq").limit(1).executeTakeFirst());
  const isExpired = restarts ? sql`1 = 1` : sql`last_seq < (select min(seq) from inbox_reports)`;
  for (const table of ["inbox_search_entries", "inbox_search_common"])
    await sql`delete from ${sql.table(table)} where ${isExpired}`.execute(db);
  if (restarts) await sql`update inbox_search_progress set indexed = 0, restarts = restarts + 1`.execute(db);
}

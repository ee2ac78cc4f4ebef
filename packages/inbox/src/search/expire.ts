import { sql } from "kysely";
import type { Store } from "../store/tables.js";
import { readProgress } from "./progress.js";

/** Takes out of the index what only expired reports had. Call it in the transaction that removed these. */
export async function expireEntries({ db }: Store, removedSeqs: number[]): Promise<void> {
  // SQLite gives the `seq` of its last report out again once that is gone. Few reports are left by then.
  const restarts = (await readProgress(db)).last < Math.max(...removedSeqs);
  const isExpired = restarts ? sql`1 = 1` : sql`last_seq < (select min(seq) from inbox_reports)`;
  for (const table of ["inbox_search_entries", "inbox_search_common"])
    await sql`delete from ${sql.table(table)} where ${isExpired}`.execute(db);
  if (restarts) await sql`update inbox_search_progress set indexed = 0, restarts = restarts + 1`.execute(db);
}

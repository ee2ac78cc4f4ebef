import { sql } from "kysely";
import type { Store } from "./tables.js";

/** Takes out of the text index what only expired reports had. Call it in the transaction that removed these. */
export async function expireEntries({ db }: Store, removedSeqs: number[]): Promise<void> {
  const seqs = db.selectFrom("inbox_reports").select("seq").orderBy("seq").limit(1);
  // SQLite gives the `seq` of its last report out again once that is gone. Few reports are left by then.
  const restarts = !(await seqs.where("seq", ">", Math.max(...removedSeqs)).executeTakeFirst());
  // Read apart, as PostgreSQL would not use its index for a subquery's value.
  const oldest = restarts ? undefined : await seqs.executeTakeFirst();
  const isExpired = oldest ? sql`last_seq < ${oldest.seq}` : sql`1 = 1`;
  for (const table of ["inbox_search_entries", "inbox_search_common"])
    await sql`delete from ${sql.table(table)} where ${isExpired}`.execute(db);
  if (restarts) await sql`update inbox_search_progress set indexed = 0, restarts = restarts + 1`.execute(db);
}

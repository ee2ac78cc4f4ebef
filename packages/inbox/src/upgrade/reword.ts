import type { Rule } from "@failform/diagnose";
import { sql } from "kysely";
import { saveCauses, wordingOf } from "../store/causes.js";
import { FACET, type Store } from "../store/tables.js";
import { readStored, selectStored } from "./stored.js";

const LATEST_REPORTS = 50;

/** Makes one cause that lost some of its reports speak only of those that it kept. False if none is left to do. */
export async function rewordSplitCause(tx: Store, rules?: readonly Rule[]): Promise<boolean> {
  const { db } = tx;
  // Each cause that lost a report was given an alias, which it needs only if it lost them all.
  const cause = await db
    .selectFrom("inbox_causes")
    .selectAll()
    .where("fingerprint", "in", db.selectFrom("inbox_aliases").select("fingerprint"))
    .limit(1)
    .executeTakeFirst();
  if (!cause) return false;
  const { fingerprint, grouping } = cause;
  await db.deleteFrom("inbox_aliases").where("fingerprint", "=", fingerprint).execute();
  for (const [table, key] of [
    ["inbox_facet_totals", FACET.join()],
    ["inbox_cause_totals", "fingerprint"],
  ] as const) {
    await db.deleteFrom(table).where("fingerprint", "=", fingerprint).execute();
    await sql`insert into ${sql.table(table)} select ${sql.raw(key)}, sum(count), min(time - span), max(time)
      from inbox_reports where fingerprint = ${fingerprint} group by ${sql.raw(key)}`.execute(db);
  }
  const latest = selectStored(db).where("fingerprint", "=", fingerprint).orderBy("time", "desc");
  const [first, ...others] = (await latest.limit(LATEST_REPORTS).execute()).map((row) =>
    readStored(row, rules),
  );
  if (first) await saveCauses(tx, [{ ...cause, ...wordingOf([first, ...others]), grouping }]);
  return true;
}

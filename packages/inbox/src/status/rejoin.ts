// The upgrade leaves a resolved cause apart from an open one of the same fault, which gets the new reports. When its
// own failure happens again, it is resolved no longer, so nothing keeps the two apart.
import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import type { Arrival } from "../store/arrival.js";
import { wordsOf } from "../store/mentions.js";
import { type CauseRow, chunks, type Queries } from "../store/tables.js";
import type { Turn } from "./desk.js";
import { mergeCause } from "./merge.js";

type Repeated = CauseRow & { successor: string; words: string };

/** Merges each such cause that these reports repeat into the one that they were filed under. */
export async function rejoinRepeated(turn: Turn, arrivals: Arrival[]): Promise<void> {
  const { db } = turn;
  const waiting = db.selectFrom("inbox_mentions").select("fingerprint").where("kind", "=", "words");
  if (!(await waiting.orderBy("name").limit(1).executeTakeFirst())) return;
  const alike = groupBy(arrivals, (arrival) => `${arrival.row.fingerprint} ${wordsOf(arrival)}`);
  for (const chunk of chunks([...alike.values()].map(([first]) => first))) {
    for (const { successor, words, ...cause } of await repeatedBy(db, chunk)) {
      const repeats = alike.get(`${successor} ${words}`) ?? [];
      if (!repeats.some(({ row }) => row.time > (cause.resolved_at ?? -Infinity))) continue;
      await mergeCause(turn, cause, successor);
      // Only once, so that a person can undo it.
      await db
        .deleteFrom("inbox_mentions")
        .where("fingerprint", "=", cause.fingerprint)
        .where("kind", "=", "words")
        .execute();
    }
  }
}

/** Not those that people have merged, nor those that also hold another fault. */
async function repeatedBy(db: Queries, arrivals: Arrival[]): Promise<Repeated[]> {
  const said = arrivals.map((arrival) => sql`(${arrival.row.fingerprint}, ${wordsOf(arrival)})`);
  const { rows } = await sql<Repeated>`with said(successor, words) as (values ${sql.join(said)})
    select cause.*, successor, words from said cross join inbox_mentions as old cross join inbox_causes as cause
    where old.kind = 'words' and old.name = successor and old.trouble = words
      and cause.fingerprint = old.fingerprint and cause.grouping is null and cause.head is null
      and not exists (select 1 from inbox_causes where head = cause.fingerprint)
      and not exists (select 1 from inbox_mentions where fingerprint = cause.fingerprint and name != successor and kind = 'words')`.execute(
    db,
  );
  return rows;
}

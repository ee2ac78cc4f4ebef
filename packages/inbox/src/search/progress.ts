import { sql } from "kysely";
import type { Progress } from "../store/search-tables.js";
import type { Queries } from "../store/tables.js";

/** The first and the last `seq` of the reports that are not in the index. With none, `first` is past `last`. */
interface Tail {
  first: number;
  last: number;
}

export function readProgress(db: Queries): Promise<Progress & Tail> {
  return db
    .selectFrom("inbox_search_progress")
    .selectAll()
    .select([
      sql<number>`coalesce((select min(seq) from inbox_reports where seq > indexed), indexed + 1)`.as(
        "first",
      ),
      sql<number>`coalesce((select max(seq) from inbox_reports), 0)`.as("last"),
    ])
    .executeTakeFirstOrThrow();
}

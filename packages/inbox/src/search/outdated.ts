import type { Report } from "@failform/error-envelope/schema";
import { sql } from "kysely";
import { type Store, subjectsInSamples } from "../store/tables.js";
import { readProgress } from "./progress.js";
import { searchableText } from "./words.js";

const REPORTS_AT_A_TIME = 200;

/** Gives some reports of an earlier release the text that they would get today, the latest first. */
export async function rewordOutdated({ db }: Store): Promise<void> {
  const { outdated } = await readProgress(db);
  const rows = await db
    .selectFrom("inbox_reports")
    .select(["seq", "subject", "samples", "report"])
    .where("seq", "<=", outdated)
    .orderBy("seq", "desc")
    .limit(REPORTS_AT_A_TIME)
    .execute();
  const texts = rows.map(({ seq, subject, samples, report: json }) => {
    const report: Report = JSON.parse(json);
    const text = searchableText({ ...report }, [...subjectsInSamples(samples), subject], report.data);
    return sql`(cast(${seq} as bigint), ${text})`;
  });
  if (texts.length > 0)
    await sql`with texts(reworded, text) as (values ${sql.join(texts)})
      update inbox_reports set words = text from texts where seq = reworded`.execute(db);
  const oldest = rows[REPORTS_AT_A_TIME - 1];
  await db
    .updateTable("inbox_search_progress")
    .set({ outdated: oldest ? oldest.seq - 1 : 0 })
    .execute();
}

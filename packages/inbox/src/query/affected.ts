import { groupBy } from "@failform/runtime/group-by";
import type { CauseInFull } from "../answers.js";
import type { Store } from "../store/tables.js";
import { type Filter, matching } from "./filter.js";

const MAX_REPORTS = 5000;
const MAX_SUBJECTS = 50;

/** The subjects of the latest reports that match. */
export async function affectedBy(
  { db }: Store,
  filter: Filter,
  _signal?: AbortSignal,
): Promise<CauseInFull["affected"]> {
  const latest = db
    .selectFrom("inbox_reports")
    .select("subject")
    .where(matching(filter))
    .orderBy("time", "desc");
  const rows = await latest.limit(MAX_REPORTS).execute();
  const groups = [
    ...groupBy(
      rows.filter(({ subject }) => subject),
      ({ subject }) => subject,
    ),
  ];
  const subjects = groups
    .map(([name, { length }]) => ({ name, count: length }))
    .sort((a, b) => b.count - a.count);
  return {
    subjects: subjects.slice(0, MAX_SUBJECTS),
    total: subjects.length,
    partial: rows.length === MAX_REPORTS,
  };
}

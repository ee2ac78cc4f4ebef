import type { CauseInFull, Share } from "../answers.js";
import type { Store } from "../store/tables.js";
import { type Filter, matching } from "./filter.js";
import { allLeads, planSearch } from "./plan.js";
import { mostFrequent } from "./shares.js";
import { stretchesOf } from "./stretches.js";
import { subjectsNamedBy } from "./subjects.js";

const MAX_SUBJECTS = 50;
const MAX_REPORTS = 5000;
const MAX_STRETCHES = 20;

/** The subjects of a cause's latest reports that match. The filter's `fingerprint` is its members. */
export async function affectedBy(
  store: Store,
  filter: Filter,
  signal?: AbortSignal,
): Promise<CauseInFull["affected"]> {
  const { fingerprint: members = [] } = filter;
  const leads = allLeads(await planSearch(store, filter, signal));
  const reports = store.db.selectFrom("inbox_reports").select(["subject", "samples", "count"]);
  const shares = new Map<string, Share>();
  let partial = false;
  let left = MAX_REPORTS;
  // One at a time, as only then does an index give their latest reports. Each leaves the others their part.
  for (const [index, member] of members.entries()) {
    let room = Math.ceil(left / (members.length - index));
    let stretches = 0;
    for await (const stretch of stretchesOf(store, { ...filter, fingerprint: [member] }, leads, signal)) {
      const rows = await reports
        .where(matching(stretch))
        .orderBy("time", "desc")
        .limit(room + 1)
        .execute();
      const taken = rows.slice(0, room);
      for (const row of taken) addSubjects(shares, subjectsNamedBy(row), row.count);
      room -= taken.length;
      left -= taken.length;
      if (taken.length === rows.length && ++stretches < MAX_STRETCHES) continue;
      partial = true;
      break;
    }
  }
  return { subjects: mostFrequent(shares.values(), MAX_SUBJECTS), total: shares.size, partial };
}

/** A folded report does not say how its failures fall among several subjects, only that each had one. */
function addSubjects(shares: Map<string, Share>, subjects: string[], failures: number): void {
  const each = subjects.length === 1 ? failures : 1;
  for (const name of subjects) shares.set(name, { name, count: (shares.get(name)?.count ?? 0) + each });
}

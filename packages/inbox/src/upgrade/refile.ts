import type { Rule } from "@failform/diagnose";
import { sql } from "kysely";
import { addAliases, readAliases } from "../store/aliases.js";
import { readCauses, saveCauses } from "../store/causes.js";
import { moveCounts } from "../store/counts.js";
import { addMentions, dialledMention, firstMentions } from "../store/mentions.js";
import { removeEmptyCauses } from "../store/retention.js";
import type { Mention, Queries, Store } from "../store/tables.js";
import { Plan } from "./plan.js";
import { readStored, type Stored, type StoredRow } from "./stored.js";

/** Gives each report the cause of its new fingerprint. The report's own text is not changed, and nobody is called. */
export async function refile(tx: Store, rows: StoredRow[], rules?: readonly Rule[]): Promise<void> {
  const { db } = tx;
  const reports = rows.map((row) => readStored(row, rules));
  const fingerprints = reports.map(({ fingerprint }) => fingerprint);
  const aliases = await readAliases(db, fingerprints);
  const names = new Set([...rows.map((row) => row.fingerprint), ...fingerprints, ...aliases.values()]);
  const plan = new Plan(await readCauses(db, [...names]), aliases, reports);
  const first = await mentionsOfFounders(db, plan);

  const left: Stored["row"][] = [];
  for (const [{ fingerprint }, group] of plan.moves) {
    for (const report of group) {
      left.push(report.row);
      report.row = { ...report.row, fingerprint };
    }
  }
  const moved = [...plan.moves.values()].flat();
  const joined = moved.map(({ row }) => row);
  await saveFingerprints(db, moved);
  await saveCauses(tx, [...plan.changed]);
  await addAliases(tx, plan.newAliases);
  await addMentions(tx, [...first, ...plan.mentions, ...reports.flatMap(dialledMention)]);
  await moveCounts(tx, left, joined);
  await removeEmptyCauses(db, [...new Set(left.map(({ fingerprint }) => fingerprint))]);
}

async function saveFingerprints(db: Queries, reports: Stored[]): Promise<void> {
  if (reports.length === 0) return;
  const moves = reports.map(({ seq, row }) => sql`(cast(${seq} as bigint), ${row.fingerprint})`);
  await sql`with moves(moved, cause) as (values ${sql.join(moves)})
    update inbox_reports set fingerprint = cause from moves where seq = moved`.execute(db);
}

/** Each cause began when the old one that it comes from did. */
async function mentionsOfFounders(db: Queries, { founders }: Plan): Promise<Mention[]> {
  if (founders.size === 0) return [];
  const old = [...founders.values()].map(({ row }) => row.fingerprint);
  const totals = await db
    .selectFrom("inbox_cause_totals")
    .selectAll()
    .where("fingerprint", "in", old)
    .execute();
  const firstSeen = new Map(totals.map((total) => [total.fingerprint, total.first_seen]));
  return [...founders].flatMap(([{ fingerprint, reopened_at }, report]) => {
    const began = reopened_at ?? firstSeen.get(report.row.fingerprint) ?? report.row.time;
    return firstMentions(fingerprint, report, began);
  });
}

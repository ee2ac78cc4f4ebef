import type { Rule } from "@failform/diagnose";
import { groupBy } from "@failform/runtime/group-by";
import { addAliases, readAliases } from "../store/aliases.js";
import { newCause, readCauses, saveCauses, wordingOf } from "../store/causes.js";
import { adjustCounts } from "../store/counts.js";
import { noteMentions } from "../store/mentions.js";
import { removeEmptyCauses } from "../store/retention.js";
import type { CauseRow, Store } from "../store/tables.js";
import { readStored, type Stored, type StoredRow } from "./stored.js";

/** Gives each report the cause of its new fingerprint. The report's own text is not changed, and nobody is called. */
export async function refile(tx: Store, rows: StoredRow[], rules?: readonly Rule[]): Promise<void> {
  const reports = rows.map((row) => readStored(row, rules));
  const fingerprints = reports.map(({ fingerprint }) => fingerprint);
  const aliases = await readAliases(tx.db, fingerprints);
  const names = [...rows.map((row) => row.fingerprint), ...fingerprints, ...aliases.values()];
  const plan = new Plan(await readCauses(tx.db, [...new Set(names)]), aliases);
  const moves = groupBy(reports, (report) => plan.causeFor(report));

  const moved: Stored[] = [];
  const arrived: Stored[] = [];
  for (const [cause, group] of moves) {
    const [first, ...others] = group.filter(({ row }) => row.fingerprint !== cause.fingerprint);
    if (!first) continue;
    const incoming = [first, ...others];
    plan.changed.add(Object.assign(cause, wordingOf([first, ...others], cause)));
    const { fingerprint } = cause;
    const seqs = incoming.map(({ seq }) => seq);
    await tx.db.updateTable("inbox_reports").set({ fingerprint }).where("seq", "in", seqs).execute();
    moved.push(...incoming);
    arrived.push(...incoming.map((report) => ({ ...report, row: { ...report.row, fingerprint } })));
  }
  await saveCauses(tx, [...plan.changed]);
  await addAliases(tx, plan.newAliases);
  await noteMentions(tx, plan.founded, arrived);
  await adjustCounts(
    tx,
    arrived.map(({ row }) => row),
    1,
  );
  await adjustCounts(
    tx,
    moved.map(({ row }) => row),
    -1,
  );
  await removeEmptyCauses(tx.db, [...new Set(moved.map(({ row }) => row.fingerprint))]);
}

/** Decides where reports go. An old cause has a `grouping` once a new fingerprint has taken it over. */
class Plan {
  readonly changed = new Set<CauseRow>();
  readonly newAliases = new Map<string, string>();
  readonly founded: { cause: CauseRow; arrival: Stored }[] = [];

  constructor(
    private readonly causes: Map<string, CauseRow>,
    private readonly aliases: Map<string, string>,
  ) {}

  causeFor(report: Stored): CauseRow {
    const { fingerprint, row } = report;
    const old = this.causes.get(row.fingerprint) ?? newCause(row.fingerprint, [report]);
    const name = this.aliases.get(fingerprint) ?? this.newAliases.get(fingerprint) ?? fingerprint;
    const cause = this.causes.get(name) ?? this.found(old, report);
    // What was resolved stays resolved, and what was open stays open.
    if (cause === old || (old.resolved_at !== null && cause.resolved_at === null)) return old;
    if (cause.resolved_at !== null) cause.resolved_at = Math.max(cause.resolved_at, Number(old.resolved_at));
    cause.began = Math.min(cause.began, row.time - row.span);
    if (!this.newAliases.has(old.fingerprint)) this.newAliases.set(old.fingerprint, cause.fingerprint);
    return cause;
  }

  /** The first new fingerprint among an old cause's reports takes it over. Any other splits off. */
  private found(old: CauseRow, report: Stored): CauseRow {
    const { resolved_at, reopened_at } = old;
    const fresh = { ...newCause(report.fingerprint, [report]), resolved_at, reopened_at };
    const cause = old.grouping === null ? Object.assign(old, { grouping: fresh.grouping }) : fresh;
    if (cause === old) this.newAliases.set(report.fingerprint, old.fingerprint);
    this.causes.set(cause.fingerprint, cause);
    this.changed.add(cause);
    this.founded.push({ cause, arrival: report });
    return cause;
  }
}

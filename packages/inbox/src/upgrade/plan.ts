import { newCause, wordingOf } from "../store/causes.js";
import { successorMentions } from "../store/mentions.js";
import type { CauseRow, Mention } from "../store/tables.js";
import type { Stored } from "./stored.js";

/**
 * Decides where stored reports go, the latest first. Each new fingerprint takes over the old cause in which it is
 * first met, unless another has: an old cause has a `grouping` once that has happened.
 */
export class Plan {
  readonly changed = new Set<CauseRow>();
  readonly newAliases = new Map<string, string>();
  readonly mentions: Mention[] = [];
  /** The first report that was met of each new fingerprint, by its cause. */
  readonly founders = new Map<CauseRow, Stored>();
  /** The reports that leave their old cause, by their new one, in order of arrival. */
  readonly moves = new Map<CauseRow, [Stored, ...Stored[]]>();

  constructor(
    private readonly causes: Map<string, CauseRow>,
    private readonly aliases: Map<string, string>,
    reports: Stored[],
  ) {
    for (const report of reports) this.place(report);
    for (const [cause, group] of this.moves) this.changed.add(Object.assign(cause, wordingOf(group, cause)));
  }

  private place(report: Stored): void {
    const { fingerprint, row } = report;
    const old = this.causes.get(row.fingerprint) ?? newCause(row.fingerprint, [report]);
    const name = this.aliases.get(fingerprint) ?? this.newAliases.get(fingerprint) ?? fingerprint;
    const cause = this.causes.get(name) ?? this.found(old, report);
    if (cause === old) return;
    if (old.resolved_at !== null) {
      // What was resolved stays resolved, and what was open stays open, so these two stay apart: see status/rejoin.ts.
      if (cause.resolved_at === null) {
        this.mentions.push(...successorMentions(report, cause.fingerprint));
        return;
      }
      cause.resolved_at = Math.max(cause.resolved_at, old.resolved_at);
    }
    // Links to the old cause follow its latest report, if it is left with none.
    if (!this.newAliases.has(old.fingerprint)) this.newAliases.set(old.fingerprint, cause.fingerprint);
    if (!this.moves.get(cause)?.unshift(report)) this.moves.set(cause, [report]);
  }

  private found(old: CauseRow, report: Stored): CauseRow {
    const { resolved_at, reopened_at } = old;
    const fresh = { ...newCause(report.fingerprint, [report]), resolved_at, reopened_at };
    const cause = old.grouping === null ? Object.assign(old, { grouping: fresh.grouping }) : fresh;
    if (cause === old) this.newAliases.set(report.fingerprint, old.fingerprint);
    this.causes.set(cause.fingerprint, cause);
    this.changed.add(cause);
    this.founders.set(cause, report);
    return cause;
  }
}

import { sql } from "kysely";
import { chunks, type Queries, type Tables } from "./tables.js";

export type Work = Omit<Tables["inbox_work"], "fingerprint">;

export const NO_WORK: Work = { assignee: null, runbook: null };

/** The assignee and runbook of each head that has either: its own, or else that of a cause merged into it. */
export async function readWork(db: Queries, heads: string[]): Promise<Map<string, Work>> {
  const work = new Map<string, Work>();
  for (const chunk of chunks([...new Set(heads)], 1000)) {
    const these = sql.join(chunk);
    const { rows } = await sql<
      Work & { owner: string }
    >`select coalesce(head, cause.fingerprint) as owner, assignee, runbook
      from inbox_causes as cause join inbox_work as work on work.fingerprint = cause.fingerprint
      where cause.fingerprint in (${these}) or head in (${these})
      order by head is not null, cause.fingerprint`.execute(db);
    for (const { owner, assignee, runbook } of rows) {
      const first = work.get(owner);
      work.set(owner, { assignee: first?.assignee ?? assignee, runbook: first?.runbook ?? runbook });
    }
  }
  return work;
}

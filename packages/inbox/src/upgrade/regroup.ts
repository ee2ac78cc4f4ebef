// Files the reports that are older than fingerprint version 2 anew, a batch to a transaction.
import { setImmediate } from "node:timers/promises";
import type { Rule } from "@failform/diagnose";
import { type Store, type Tables, write } from "../store/tables.js";
import { refile } from "./refile.js";
import { rewordSplitCause } from "./reword.js";
import { selectStored } from "./stored.js";

type Progress = Tables["inbox_regrouping"];

const REPORTS_AT_A_TIME = 1000;
// Open causes go first, so that it is known which resolved ones would be opened by joining them.
const STEPS = { open: 0, resolved: 1, split: 2 };

/** Goes on from where any earlier start stopped. `onProgress` is given the share that is done, from 0 to 1. */
export async function regroup(
  store: Store,
  rules: readonly Rule[] | undefined,
  signal: AbortSignal,
  onProgress: (share: number) => void,
): Promise<void> {
  // Read first, so that an inbox with nothing to do starts on a database that cannot be written.
  let progress = await progressIn(store);
  while (progress) {
    onProgress(Math.min(progress.done / progress.total, 1));
    await setImmediate(undefined, { signal });
    progress = await write(store, async (tx) => {
      // Another replica may have gone on meanwhile.
      const latest = await progressIn(tx);
      const next = latest && (await advance(tx, latest, rules));
      await (next
        ? tx.db.updateTable("inbox_regrouping").set(next)
        : tx.db.deleteFrom("inbox_regrouping")
      ).execute();
      return next;
    });
  }
}

function progressIn({ db }: Store): Promise<Progress | undefined> {
  return db.selectFrom("inbox_regrouping").selectAll().executeTakeFirst();
}

/** The latest reports go first, so that a cause that is split keeps those which it is worded by. */
async function advance(
  tx: Store,
  progress: Progress,
  rules?: readonly Rule[],
): Promise<Progress | undefined> {
  const { step, below, done } = progress;
  if (step === STEPS.split) return (await rewordSplitCause(tx, rules)) ? progress : undefined;
  const next = await tx.db
    .selectFrom("inbox_reports")
    .select("seq")
    .where("seq", "<", below)
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
  if (!next) return { ...progress, step: step + 1, below: Number.MAX_SAFE_INTEGER };
  const from = next.seq + 1 - REPORTS_AT_A_TIME;
  const stored = await selectStored(tx.db)
    .where("seq", ">=", from)
    .where("seq", "<=", next.seq)
    .where(({ selectFrom }) =>
      selectFrom("inbox_causes")
        .select((cause) => cause("resolved_at", step === STEPS.open ? "is" : "is not", null).as("isDue"))
        .whereRef("inbox_causes.fingerprint", "=", "inbox_reports.fingerprint")
        .$asScalar(),
    )
    .orderBy("seq", "desc")
    .execute();
  await refile(tx, stored, rules);
  return { ...progress, below: from, done: done + stored.length };
}

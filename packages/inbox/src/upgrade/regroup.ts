// Files the reports that are older than fingerprint version 2 anew, a batch to a transaction.
import { setImmediate } from "node:timers/promises";
import type { Rule } from "@failform/diagnose";
import { sql } from "kysely";
import { firstEpisodes } from "../store/migration-on-call.js";
import { chunks, type Store, type Tables, write } from "../store/tables.js";
import { refile } from "./refile.js";
import { findSplitCauses, mendSplitCause } from "./split.js";
import { selectStored } from "./stored.js";

type Progress = Tables["inbox_regrouping"];

const REPORTS_AT_A_TIME = 1000;
const CAUSES_AT_A_TIME = 20;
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
  while (progress && progress.step !== STEPS.split) {
    onProgress(progress.done / progress.total);
    await setImmediate(undefined, { signal });
    progress = await write(store, (tx) => refileBatch(tx, rules));
  }
  if (!progress) return;
  onProgress(1);
  for (const chunk of chunks(await findSplitCauses(store), CAUSES_AT_A_TIME)) {
    await setImmediate(undefined, { signal });
    await write(store, async (tx) => {
      for (const fingerprint of chunk) await mendSplitCause(tx, fingerprint, rules);
    });
  }
  await write(store, async ({ db }) => {
    const { numDeletedRows } = await db.deleteFrom("inbox_regrouping").executeTakeFirstOrThrow();
    // Another replica may have been first.
    if (numDeletedRows > 0n) for (const statement of firstEpisodes()) await sql.raw(statement).execute(db);
  });
}

function progressIn({ db }: Store): Promise<Progress | undefined> {
  return db.selectFrom("inbox_regrouping").selectAll().executeTakeFirst();
}

/** The latest reports go first, so that a cause that is split keeps those which it is worded by. */
async function refileBatch(tx: Store, rules?: readonly Rule[]): Promise<Progress | undefined> {
  const { db } = tx;
  // Another replica may have gone on meanwhile.
  const progress = await progressIn(tx);
  if (!progress || progress.step === STEPS.split) return progress;
  const { step, below, done } = progress;
  const earlier = db.selectFrom("inbox_reports").select("seq").where("seq", "<", below);
  const last = await earlier.orderBy("seq", "desc").limit(1).executeTakeFirst();
  let next = { ...progress, step: step + 1, below: Number.MAX_SAFE_INTEGER };
  if (last) {
    const from = last.seq + 1 - REPORTS_AT_A_TIME;
    const resolvedAt = sql`(select resolved_at from inbox_causes where fingerprint = inbox_reports.fingerprint)`;
    const stored = await selectStored(db)
      .where("seq", ">=", from)
      .where("seq", "<=", last.seq)
      .where(resolvedAt, step === STEPS.open ? "is" : "is not", null)
      .orderBy("seq", "desc")
      .execute();
    await refile(tx, stored, rules);
    next = { ...progress, below: from, done: done + stored.length };
  }
  await db.updateTable("inbox_regrouping").set(next).execute();
  return next;
}

// A subject whose report expires is no better for that, so its hit stays for as long as its cause does.
import { sql } from "kysely";
import { episodeKey } from "./episodes.js";
import { addHits, type Failed, hitsOf, UNNAMED } from "./hits.js";
import { headsOf } from "./members.js";
import { recoveringAmong } from "./recovering-sources.js";
import type { Store } from "./tables.js";

// For one cause in one environment. Subjects such as orders never recover, and would pile up.
const MAX_EXPIRED_HITS = 1000;
const SETTLED = sql<boolean>`time <= coalesce(
  (select settled_at from inbox_episodes
    where fingerprint = inbox_hits.fingerprint and environment = inbox_hits.environment), time - 1)`;

/** For reports that were just removed, with the causes that had no other. */
export async function expireHits(tx: Store, expired: Failed[], cutoff: number): Promise<void> {
  const heads = await headsOf(tx.db, [...new Set(expired.map(({ fingerprint }) => fingerprint))]);
  if (heads.size === 0) return;
  await keepHits(
    tx,
    expired.filter(({ fingerprint }) => heads.get(fingerprint)?.resolved_at === null),
  );
  await trimHits(tx, [...heads.keys()], cutoff);
}

/** Of sources that have none, in case they send a recovery one day. */
async function keepHits(tx: Store, expired: Failed[]): Promise<void> {
  if (expired.length === 0) return;
  const sources = expired.map(({ source }) => source);
  const recovering = await recoveringAmong(tx.db, sources);
  const unnamed = await tx.db
    .selectFrom("inbox_hits")
    .select(["fingerprint", "environment"])
    .where("fingerprint", "in", [...new Set(expired.map(({ fingerprint }) => fingerprint))])
    .where("subject", "=", UNNAMED)
    .where(sql<boolean>`recovered_at is null and not (${SETTLED})`)
    .execute();
  // Only a person can resolve these, which ends every hit before then.
  const stuck = new Set(unnamed.map(episodeKey));
  const needed = expired.filter((one) => !recovering.has(one.source) && !stuck.has(episodeKey(one)));
  await addHits(tx, needed.flatMap(hitsOf));
}

async function trimHits(tx: Store, fingerprints: string[], cutoff: number): Promise<void> {
  const old = tx.db.deleteFrom("inbox_hits").where("received", "<", cutoff);
  await old
    .where("fingerprint", "in", fingerprints)
    .where(sql<boolean>`(recovered_at is not null or ${SETTLED})`)
    .execute();
  const crowded = await tx.db
    .selectFrom("inbox_hits")
    .select(({ fn }) => [
      "fingerprint",
      "environment",
      fn.min("source").as("source"),
      fn.max("time").as("time"),
    ])
    .where("fingerprint", "in", fingerprints)
    .where("received", "<", cutoff)
    .groupBy(["fingerprint", "environment"])
    .having(sql`count(*)`, ">", MAX_EXPIRED_HITS)
    .execute();
  for (const { fingerprint, environment, source, time } of crowded) {
    await old.where("fingerprint", "=", fingerprint).where("environment", "=", environment).execute();
    const times = { time, stated: time, received: time };
    await addHits(tx, [{ fingerprint, source, environment, subject: UNNAMED, ...times }]);
  }
}

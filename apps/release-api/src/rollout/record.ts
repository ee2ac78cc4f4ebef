import { releaseError } from "../failures/from-scheduler.js";
import { asFailed } from "../failures/to-deis.js";
import type { Release, Snapshot, Structure } from "../model/records.js";
import { secretsOf } from "../model/secrets.js";
import { describeCounts } from "../model/summary.js";
import { insertRelease, lastVersion } from "../store/releases.js";
import { type Store, stamp } from "../store/schema.js";
import type { Draft } from "./draft.js";

/** Stores a draft under the next version. The transaction must hold the app. */
export async function recordRelease(
  tx: Store,
  draft: Draft,
  outcome: "pending" | "succeeded" | { cause: unknown },
): Promise<Snapshot> {
  const { kind, owner, summary, config, build } = draft;
  const stamped = stamp(config.app, owner);
  const version = (await lastVersion(tx.db, config.app)) + 1;
  const refs = { config: config.uuid, build: build?.uuid ?? null };
  const fields = { ...stamped, ...refs, version, kind, summary, error: null, updated: stamped.created };
  const release: Release =
    typeof outcome === "string"
      ? { ...fields, status: outcome }
      : asFailed(fields, releaseError(fields, outcome.cause, secretsOf(config.sections)));
  await insertRelease(tx, release);
  return { release, config, build };
}

/** A scale makes a release only when it fails. */
export async function recordFailedScale(
  tx: Store,
  { config, build }: Snapshot,
  { user, counts }: { user: string; counts: Structure },
  cause: unknown,
): Promise<Release> {
  const summary = `${user} scaled ${describeCounts(counts)}`;
  return (await recordRelease(tx, { kind: "scale", owner: user, summary, config, build }, { cause })).release;
}

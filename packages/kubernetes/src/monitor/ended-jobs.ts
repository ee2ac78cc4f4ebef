import { conditionOf, ownersOf, timeOf } from "@failform/kube-rules/objects";
import type { Change } from "../mirror/mirror.js";
import { type Store, uidOf } from "../mirror/store.js";
import { isKind, type Workload } from "../workloads/kinds.js";
import { isLeaving } from "../workloads/rollout.js";

interface Kept {
  last: Change;
  until: number;
}

// Times are in whole seconds, and the controller's clock is not ours.
const TTL_MARGIN_MS = 2000;

/** A TTL or a history limit of 0 deletes a Job in the moment that it ends. This keeps it until it has been looked at. */
export class EndedJobs {
  private readonly kept = new Map<string, Kept>();

  constructor(
    private readonly store: Store,
    private readonly keepMs: number,
  ) {}

  notice(change: Change): void {
    const { object, before, deleted } = change;
    // While it is kept, it does not look deleted. Once it does, it has had its turn.
    if (!endOf(object) || !(deleted || isLeaving(object)) || !before || isLeaving(before)) return;
    const until = this.kept.get(uidOf(object))?.until ?? Date.now() + this.keepMs;
    this.kept.set(uidOf(object), { last: change, until });
    this.store.update({ ...object, metadata: { ...object.metadata, deletionTimestamp: undefined } }, false);
  }

  /** Lets go of those whose time is up. Gives the uids that this matters to, and those of the Jobs that expired. */
  release(isBusy: (uid: string) => boolean): { affected: string[]; expired: string[] } {
    const result: { affected: string[]; expired: string[] } = { affected: [], expired: [] };
    for (const [uid, { last, until }] of this.kept) {
      if (Date.now() < until || [uid, ...ownersOf(last.object)].some(isBusy)) continue;
      this.kept.delete(uid);
      result.affected.push(...this.store.update(last.object, last.deleted));
      const ttlMs = (last.object.spec?.ttlSecondsAfterFinished ?? Infinity) * 1000;
      if (endOf(last.object) + ttlMs < until - this.keepMs + TTL_MARGIN_MS) result.expired.push(uid);
    }
    return result;
  }
}

function endOf(object: Workload): number {
  const end = isKind(object, "Job") && (conditionOf(object, "Failed") ?? conditionOf(object, "Complete"));
  return end ? timeOf(end.lastTransitionTime) : 0;
}

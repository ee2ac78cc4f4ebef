import type { Problem } from "../diagnosis/problem.js";
import type { Assessment } from "../workloads/assessment.js";

/**
 * What had failed before a wait began. It may have been fixed since, and only the cluster's next try can
 * tell. Times are those of `Date.now()`.
 */
export class Leftovers {
  private readonly bySubject = new Map<string | undefined, { failedBy: number; dueAt: number }>();

  constructor({ problems }: Assessment, beganAt: number) {
    for (const { subject, retry } of problems) {
      // The node's clock may be ahead of ours.
      if (retry) this.bySubject.set(subject?.uid, { ...retry, failedBy: Math.max(retry.failedAt, beganAt) });
    }
  }

  /** By when the problem will have been tried again, if it has not been since the wait began. */
  nextTryAt({ subject, retry }: Problem): number | undefined {
    const leftover = this.bySubject.get(subject?.uid);
    return retry && leftover && retry.failedAt <= leftover.failedBy ? leftover.dueAt : undefined;
  }
}

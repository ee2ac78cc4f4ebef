import { conditionOf, createdAt, timeOf } from "@failform/kube-rules/objects";
import { type Assessment, type Surroundings, UP } from "./assessment.js";
import { assessJob } from "./job.js";
import type { Workload } from "./kinds.js";
import { refusalInEvents } from "./refused.js";

/** A CronJob is as well as the last of its Jobs that shows either way. Those from before `since` are left out. */
export function assessCronJob(cronJob: Workload, around: Surroundings, since = 0): Assessment {
  const jobs: Workload[] = around.childrenOf(cronJob).toSorted((a, b) => createdAt(b) - createdAt(a));
  const state = cronJob.spec?.suspend ? "is suspended" : "is scheduled";
  const { lastScheduleTime, lastSuccessfulTime } = cronJob.status ?? {};
  // Its history may be kept for failures alone, or not at all.
  const succeededAt = timeOf(lastSuccessfulTime);
  const madeAt = [...jobs.map(createdAt), succeededAt, timeOf(lastScheduleTime)];
  const refused = refusalInEvents(cronJob, around, madeAt);
  if (refused) return { state: "cannot make its Job", problems: [refused], pods: [] };

  for (const job of jobs.filter((each) => createdAt(each) >= since)) {
    const failedAt = timeOf(conditionOf(job, "Failed")?.lastTransitionTime) || Infinity;
    const run = assessJob(job, around);
    if (run.finished || failedAt < succeededAt) return { state, problems: [], pods: [], up: UP };
    if (run.gaveUp || run.problems.length > 0)
      return { ...run, state: `job ${job.metadata?.name}: ${run.state}` };
  }
  // A run whose Job is gone, with no success on record, may have failed.
  const isProven = since > 0 || succeededAt >= timeOf(lastScheduleTime);
  return { state, problems: [], pods: [], up: isProven ? UP : undefined };
}

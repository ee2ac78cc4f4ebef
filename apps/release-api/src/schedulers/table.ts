import type { Scheduler, SchedulerOptions } from "./scheduler.js";

/** Each is loaded only when it is chosen. */
export const schedulers = {
  local: async (options) => new (await import("./local/scheduler.js")).LocalScheduler(options),
  kubernetes: async (options) => (await import("./kubernetes/scheduler.js")).kubernetesScheduler(options),
} satisfies Record<string, (options: SchedulerOptions) => Promise<Scheduler>>;

export type SchedulerName = keyof typeof schedulers;

export const SCHEDULER_NAMES = Object.keys(schedulers).filter(
  (name): name is SchedulerName => name in schedulers,
);

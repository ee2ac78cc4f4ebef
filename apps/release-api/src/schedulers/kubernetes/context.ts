import type { Cluster } from "@failform/kubernetes";
import type { SchedulerOptions } from "../scheduler.js";

/** What each of the scheduler's calls works with. */
export type Context = SchedulerOptions & { cluster: Cluster };

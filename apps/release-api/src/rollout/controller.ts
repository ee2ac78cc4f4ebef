import type { Scheduler } from "../schedulers/scheduler.js";
import type { Store } from "../store/schema.js";
import type { Telemetry } from "../telemetry.js";
import type { Leases } from "./leases.js";

/** What every change to an app works with. */
export interface Controller {
  store: Store;
  scheduler: Scheduler;
  schedulerName: string;
  leases: Leases;
  telemetry: Telemetry;
}

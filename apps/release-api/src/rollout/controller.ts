import type { Release } from "../model/records.js";
import type { Scheduler } from "../schedulers/scheduler.js";
import type { Store } from "../store/schema.js";
import type { Leases } from "./leases.js";

/** Where the server says what happened. Nothing here throws or waits. */
export interface Journal {
  log(line: string): void;
  /** Logs and reports a failure that is not a release's own. */
  warn(failure: unknown, subject: string, secrets?: string[]): void;
  /** Logs a release that has ended, and reports it if it failed. */
  released(release: Release): void;
}

/** What every change to an app works with. */
export interface Controller {
  store: Store;
  scheduler: Scheduler;
  schedulerName: string;
  leases: Leases;
  journal: Journal;
}

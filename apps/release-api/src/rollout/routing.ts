import { isDeepStrictEqual } from "node:util";
import { suppressedOf } from "../failures/from-scheduler.js";
import { failures } from "../failures/table.js";
import type { App } from "../model/records.js";
import { domainsOf, getApp } from "../store/apps.js";
import type { Controller } from "./controller.js";

/** Tells the scheduler of a stored change to an app's domains or routability, and undoes it on failure. */
export async function reroute(controller: Controller, app: App, undo: () => Promise<unknown>): Promise<void> {
  try {
    await applyRoutes(controller, app);
  } catch (cause) {
    const suppressed = await suppressedOf(undo());
    const message = `the domains of ${app.id} could not be changed`;
    throw failures.error("RouteFailed", message, { cause, suppressed });
  }
}

/** Reads again after applying, so that of two concurrent changes the older is never applied last. */
async function applyRoutes({ store, scheduler }: Controller, app: App): Promise<void> {
  for (let applied: string[] | undefined; ; ) {
    const { settings } = await getApp(store.db, app.id);
    const wanted = settings.routable ? (await domainsOf(store.db, app.id)).map(({ domain }) => domain) : [];
    if (isDeepStrictEqual(wanted, applied)) return;
    await scheduler.route(app, wanted);
    applied = wanted;
  }
}

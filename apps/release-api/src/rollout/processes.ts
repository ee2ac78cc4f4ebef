import { toEnvelope } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import { refuse } from "../failures/refusal.js";
import { failures } from "../failures/table.js";
import type { App } from "../model/records.js";
import { secretsOf } from "../model/secrets.js";
import { workloadOf } from "../model/workload.js";
import type { Pod, RunResult } from "../schedulers/scheduler.js";
import { currentOf, recentConfigs } from "../store/releases.js";
import { requireBuild } from "./change.js";
import type { Controller } from "./controller.js";
import { reserveApp } from "./lifecycle.js";

interface Selection {
  type?: string;
  name?: string;
}

/**
 * The current release's pods. The Deis CLI takes any word with a hyphen for a pod's name, and guesses a type from its
 * parts: `bg-worker` comes as `bg/bg-worker`. So a name wins over a type, and may itself be a type.
 */
export async function listPods(
  { store, scheduler }: Controller,
  app: App,
  { type, name }: Selection,
): Promise<Pod[]> {
  const { release } = await currentOf(store, app.id);
  const wanted = name ?? type;
  return (await scheduler.pods(app))
    .filter((pod) => pod.version === release.version)
    .filter((pod) => wanted === undefined || pod.type === wanted || pod.name === name)
    .sort((a, b) => a.name.localeCompare(b.name));
}

/** The app's last lines, safe for a terminal and with its secrets masked. */
export async function readLogs({ store, scheduler }: Controller, app: App, count: number): Promise<string> {
  const lines = await scheduler.logs(app, count);
  const { config } = await currentOf(store, app.id);
  // Pods of a replaced or failed release take a while to stop, and know that release's secrets.
  const configs = [config.sections, ...(await recentConfigs(store, app.id, 20))];
  return sanitize(lines.map((line) => `${line}\n`).join(""), new Set(configs.flatMap(secretsOf)));
}

/** Resolves to the pods that replace the chosen ones. */
export async function restartPods(controller: Controller, target: App, selection: Selection): Promise<Pod[]> {
  const { store, scheduler, leases } = controller;
  const wanted = selection.name ?? selection.type;
  return leases.hold(await reserveApp(controller, target, "restart"), async ({ app, signal, finish }) => {
    try {
      const pods = await listPods(controller, app, selection);
      const current = await currentOf(store, app.id);
      const types = { ...current.build?.procfile, ...app.structure };
      if (pods.length === 0 && wanted !== undefined && !Object.hasOwn(types, wanted))
        throw refuse(400, `${wanted} does not exist in application`);
      const workload = workloadOf(app, current);
      const names = await scheduler.restart(workload, pods, signal).catch((error: unknown) => {
        const cause = toEnvelope(error, { secrets: workload.secrets });
        throw failures.error("RestartFailed", `${app.id} did not come back`, { cause });
      });
      return (await listPods(controller, app, {})).filter((pod) => names.includes(pod.name));
    } finally {
      await finish(async () => {});
    }
  });
}

/** A command that ran and failed is a result. One that could not run is a failure. */
export async function runOnce(
  { store, scheduler, leases }: Controller,
  app: App,
  command: string,
): Promise<RunResult> {
  const current = await currentOf(store, app.id);
  requireBuild(current);
  const workload = workloadOf(app, current);
  return scheduler.run(workload, command, leases.signal).catch((error: unknown) => {
    const reason = leases.signal.aborted ? failures.error("Interrupted", "the server is stopping") : error;
    const cause = toEnvelope(reason, { secrets: workload.secrets });
    throw failures.error("RunFailed", `the command could not be run on ${app.id}`, { cause });
  });
}

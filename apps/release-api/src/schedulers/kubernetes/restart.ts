import { setTimeout } from "node:timers/promises";
import type { Workload } from "../../model/workload.js";
import type { Pod } from "../scheduler.js";
import type { Context } from "./context.js";
import { waitForAll } from "./deploy.js";
import { refIn } from "./objects.js";
import { listPods } from "./pods.js";

const TIMEOUT_MS = 300_000;
const REPLACEMENT_MS = 5000;

/** Deletes the pods, and waits for those that their Deployments make instead. */
export async function restartPods(
  context: Context,
  workload: Workload,
  pods: Pod[],
  signal: AbortSignal,
): Promise<string[]> {
  const { cluster } = context;
  const { app } = workload;
  if (pods.length === 0) return [];
  const known = new Set((await listPods(cluster, app)).map(({ name }) => name));
  const replacements = async (): Promise<string[]> =>
    (await listPods(cluster, app)).map(({ name }) => name).filter((name) => !known.has(name));
  for (const { name } of pods) await cluster.delete(refIn(app, "Pod", name), { signal });

  // Until the cluster has reacted, a Deployment still looks as healthy as it was.
  const reactedBy = performance.now() + REPLACEMENT_MS;
  while ((await replacements()).length < pods.length && performance.now() < reactedBy)
    await setTimeout(200, null, { signal });
  const waits = [...new Set(pods.map(({ type }) => type))].map((type) => ({ type, timeoutMs: TIMEOUT_MS }));
  await waitForAll(context, workload, waits, { signal });
  return replacements();
}
